package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// status is the document that `check --json` prints and /api/status returns.
type status struct {
	Records int
	Rules   []struct {
		Name  string
		Group map[string]any
		tally
	}
}

// into adds the counts to s. The workloads group by one field at most.
func (st *status) into(s sample, records int) (sample, error) {
	if st.Records != records {
		return s, fmt.Errorf("counted %d records of %d", st.Records, records)
	}
	s.Records, s.Counts = records, counts{}
	for _, rule := range st.Rules {
		key := rule.Name
		for _, value := range rule.Group {
			key += fmt.Sprint("/", value)
		}
		s.Counts[key] = rule.tally
	}
	return s, nil
}

// checking is `pacstream check` on a workload's file. launcher, such as taskset, goes in front of the command.
func (l *lab) checking(ctx context.Context, w workload, path string, launcher ...string) side {
	return side{"pacstream check", func() (sample, error) {
		rules, err := l.write(".yaml", w.rules)
		if err != nil {
			return sample{}, err
		}
		verdicts := []int{0, 1, 3}
		s, printed, err := runToEnd(ctx, verdicts, slices.Concat(launcher, []string{l.pacstream, "check", rules, path, "--json"})...)
		if err != nil {
			return s, err
		}
		var st status
		if err := json.Unmarshal(printed, &st); err != nil {
			return s, err
		}
		return st.into(s, w.records)
	}}
}

// running is a new monitor working through a topic, from its launch until it has judged every record. It is
// watched through its metrics, since a status of 100,000 groups four times a second would be most of its work.
func (l *lab) running(ctx context.Context, t topic, launcher ...string) side {
	return side{"pacstream run", func() (sample, error) {
		m, err := l.startMonitor(ctx, t, launcher...)
		if err != nil {
			return sample{}, err
		}
		defer m.stop()
		finish := watch(m.cmd.Process.Pid)
		err = m.await(250*time.Millisecond, func() bool { return m.judged() >= t.records })
		s := finish()
		if err != nil {
			return s, err
		}
		var st status
		if err := m.status(&st); err != nil {
			return s, err
		}
		return st.into(s, t.records)
	}}
}

type monitor struct {
	*process
	name, address string
}

func (l *lab) startMonitor(ctx context.Context, t topic, launcher ...string) (*monitor, error) {
	input := fmt.Sprintf("topics: [%s], %s", t.name, t.format.settings)
	if t.format.schema != nil {
		schema, err := l.write(t.format.schemaExtension, t.format.schema(t.workload))
		if err != nil {
			return nil, err
		}
		input += fmt.Sprintf(", schema: %q", schema)
	}
	name := l.name("monitor")
	rules, err := l.write(".yaml", fmt.Sprintf("name: %s\ninput: {%s}\n%s", name, input, t.rules))
	if err != nil {
		return nil, err
	}
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	p := newProcess(ctx, slices.Concat(launcher, []string{l.pacstream, "run", rules, "--brokers", t.broker.address, "--listen", address})...)
	return &monitor{p, name, address}, p.start()
}

func (m *monitor) get(path string) ([]byte, error) {
	client := http.Client{Timeout: time.Minute}
	response, err := client.Get("http://" + m.address + path)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

func (m *monitor) status(into *status) error {
	text, err := m.get("/api/status")
	if err != nil {
		return err
	}
	*into = status{}
	return json.Unmarshal(text, into)
}

var recordsTotal = regexp.MustCompile(`(?m)^pacstream_records_total\S* (\S+)$`)

// judged is 0 until the monitor answers, and decides.
func (m *monitor) judged() int {
	text, _ := m.get("/metrics")
	match := recordsTotal.FindSubmatch(text)
	if match == nil {
		return 0
	}
	records, _ := strconv.ParseFloat(string(match[1]), 64)
	return int(records)
}
