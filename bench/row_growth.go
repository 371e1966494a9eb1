package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// An axis is one way in which a workload can grow.
type axis struct {
	title     string
	from, to  int
	topicOnly bool
	// resize turns the usual workload, the flights in Avro, into the one of this size.
	resize func(w *workload, size int)
}

// growth shows how cost changes along an axis, through a file and through a topic, which must count alike.
func growth(a axis) func(context.Context, *lab) ([]line, error) {
	return func(ctx context.Context, l *lab) ([]line, error) {
		var results [][]result
		for _, size := range []int{a.from, a.to} {
			w, err := l.flightWorkload(avroFormat)
			if err != nil {
				return nil, err
			}
			a.resize(&w, size)
			t, err := l.load(ctx, w)
			if err != nil {
				return nil, err
			}
			sides := []side{l.running(ctx, t)}
			if !a.topicOnly {
				path, err := l.writeCSV(w.table, w.records)
				if err != nil {
					return nil, err
				}
				sides = append(sides, l.checking(ctx, w, path))
			}
			atSize, err := l.race(sides...)
			if err != nil {
				return nil, err
			}
			results = append(results, atSize)
		}
		var lines []line
		for i, from := range results[0] {
			title := a.title + ", " + strings.TrimPrefix(from.name, "pacstream ")
			lines = append(lines, cpuPerRecord.change(title, from, results[1][i]), memory.change(title, from, results[1][i]))
		}
		return lines, nil
	}
}

var moreRecords = axis{title: "a tenth → all of the records", from: 1, to: 10, resize: func(w *workload, tenths int) {
	w.records = w.records / 10 * tenths
}}

var morePartitions = axis{title: "10 → 100 partitions", from: 10, to: 100, topicOnly: true, resize: func(w *workload, size int) {
	w.partitions = size
}}

var singleRecordBatches = axis{title: "full → single-record batches", from: 0, to: 1, topicOnly: true, resize: func(w *workload, single int) {
	w.records /= 20
	w.singleRecord = single == 1
}}

// moreRules gives every rule thresholds of its own, and groups every second one.
var moreRules = axis{title: "100 → 1,000 rules", from: 100, to: 1000, resize: func(w *workload, size int) {
	numbers := []string{"dep_time", "dep_delay", "arr_time", "arr_delay", "air_time", "distance"}
	w.records /= 2
	w.rules = "rules:\n" + repeat(size, func(i int) string {
		return fmt.Sprintf("  - {name: r%d, expect: %s > %d -> %s <= %d%s}\n",
			i, numbers[i%6], i/2, numbers[(i+1+i/6%5)%6], 100+i, []string{"", ", by: [carrier]"}[i%2])
	})
}}

var moreGroups = axis{title: "10,000 → 100,000 groups", from: 10_000, to: 100_000, resize: func(w *workload, size int) {
	random := rand.New(rand.NewPCG(1, 1))
	w.records /= 2
	w.rules = fmt.Sprintf("rules:\n  - {name: small, expect: amount < 995, by: [customer], max_groups: %d}\n", size)
	w.table = generate([]field{{"customer", "string"}, {"amount", "int"}}, min(w.records, 1_000_000), func(_, column int) string {
		if column == 0 {
			return "c" + strconv.Itoa(random.IntN(size))
		}
		return masked(random, 0.03, strconv.Itoa(random.IntN(1000)))
	})
}}

// moreFields has a rule for every five fields, so that all of them are read.
var moreFields = axis{title: "100 → 1,000 fields", from: 100, to: 1000, resize: func(w *workload, size int) {
	random := rand.New(rand.NewPCG(1, 1))
	w.records /= 40
	w.rules = "rules:\n" + repeat(size/5, func(i int) string {
		return fmt.Sprintf("  - {name: r%d, expect: x%d > 0%s}\n", i, 5*i, repeat(4, func(j int) string {
			return fmt.Sprintf(" and x%d > 0", 5*i+j+1)
		}))
	})
	w.table = generate(numbered(size, "int"), 1000, func(_, _ int) string { return masked(random, 0.01, strconv.Itoa(random.IntN(1000))) })
}}

// moreKnowledge has clauses of width 3 within 8 neighbouring fields of 300, and 50 rules of that shape.
var moreKnowledge = axis{title: "100 → 1,000 clauses of knowledge", from: 100, to: 1000, resize: func(w *workload, size int) {
	const fields = 300
	random := rand.New(rand.NewPCG(1, 1))
	// The first two literals of a clause are on an even and an odd field, with the same sign, so records whose values
	// alternate satisfy the knowledge. Masking makes them differ.
	clause := func() string {
		base, sign := random.IntN(fields-7), []string{"", "not "}
		first := random.IntN(2)
		return fmt.Sprintf("%[1]sx%[2]d or %[1]sx%[3]d or %[4]sx%[5]d",
			sign[first], base+2*random.IntN(4), base+1+2*random.IntN(4), sign[random.IntN(2)], base+random.IntN(8))
	}
	w.records /= 20
	w.rules = "rules:\n" + repeat(50, func(i int) string { return fmt.Sprintf("  - {name: r%d, expect: %s}\n", i, clause()) }) +
		"knowledge:\n" + repeat(size, func(int) string { return "  - " + clause() + "\n" })
	w.table = generate(numbered(fields, "boolean"), 4000, func(row, column int) string {
		return masked(random, 0.3, strconv.FormatBool((row+column)%2 == 0))
	})
}}

func numbered(count int, kind string) []field {
	fields := make([]field, count)
	for i := range fields {
		fields[i] = field{"x" + strconv.Itoa(i), kind}
	}
	return fields
}

func repeat(count int, text func(i int) string) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(text(i))
	}
	return all.String()
}
