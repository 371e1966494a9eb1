package web

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"pacstream/schemas"
	"pacstream/stream/live"
)

type metric struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
}

func gauge(name, help string, labels ...string) metric {
	return metric{prometheus.NewDesc("pacstream_"+name, help, append(labels, "monitor"), nil), prometheus.GaugeValue}
}

func counter(name, help string, labels ...string) metric {
	return metric{gauge(name+"_total", help, labels...).desc, prometheus.CounterValue}
}

var (
	stalled           = gauge("stalled", "Whether verdicts have stopped coming, by cause.", "cause")
	deciding          = gauge("deciding", "Whether this instance decides.")
	lastCommit        = gauge("last_commit_timestamp_seconds", "When the decider last stored its state.")
	lag               = gauge("lag_records", "Input offsets that are not yet weighed.")
	stalledPartitions = gauge("stalled_partitions", "Input partitions that verdicts wait for.")

	records    = counter("records", "Records read and judged.")
	skipped    = counter("skipped_records", "Messages that were not judged, by cause.", "cause")
	typeErrors = counter("type_errors", "Values masked for being of the wrong type.")

	ruleRecords        = counter("rule_records", "Records by what they count as for a rule.", "rule", "outcome")
	ruleContradictions = counter("rule_contradictions", "Records that contradict the knowledge.", "rule")
	ruleOverflow       = counter("rule_overflow_records", "Records in a rule's overflow group.", "rule")
	ruleGroups         = gauge("rule_groups", "A rule's groups in each state. A rule without by has one.", "rule", "state")
	ruleIncidents      = gauge("rule_open_incidents", "A rule's groups that have an open incident.", "rule")
	ruleTarget         = gauge("rule_target_ratio", "The validity that a rule asks for.", "rule")
	ruleValidity       = gauge("rule_validity_ratio", "The bounds of the latest certificate of a rule without by.", "rule", "bound")

	alertsArmed   = gauge("alerts_armed", "Whether alerts are sent. A new receiver waits until the input's history is weighed.")
	alertRequests = counter("alert_requests", "Requests to a receiver of alerts.", "receiver", "result")
	alertsDropped = counter("alerts_dropped", "Verdicts that a webhook refused, and was not sent again.", "receiver")
	alertsBacklog = gauge("alerts_backlog", "Verdicts or changed alerts that are queued for a receiver.", "receiver")
	alertFailing  = gauge("alert_receiver_failing", "Whether delivery to a receiver is failing.", "receiver")
)

// fewestCompressed is how many rules make a scrape large enough to be worth setting up a compressor.
const fewestCompressed = 64

func metrics(monitors func() []Monitor) http.HandlerFunc {
	process := prometheus.NewRegistry()
	process.MustRegister(collectors.NewGoCollector(), collectors.NewBuildInfoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return func(w http.ResponseWriter, r *http.Request) {
		own, rules := prometheus.NewRegistry(), 0
		for _, s := range askEach(monitors(), func(m Monitor) scrape { return scrape{Health: look(r, m), monitor: m.Name()} }) {
			own.MustRegister(s)
			if s.Deciding != nil {
				rules += len(s.Deciding.Rules)
			}
		}
		options := promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError, DisableCompression: rules < fewestCompressed}
		promhttp.HandlerFor(prometheus.Gatherers{process, own}, options).ServeHTTP(w, r)
	}
}

// scrape turns one look at the monitor into metrics.
type scrape struct {
	live.Health
	monitor string
	out     chan<- prometheus.Metric
}

// Describe says nothing, since the metrics depend on whether this instance decides.
func (scrape) Describe(chan<- *prometheus.Desc) {}

func (s scrape) emit(m metric, value float64, labels ...string) {
	sample, err := prometheus.NewConstMetric(m.desc, m.kind, value, append(labels, s.monitor)...)
	if err != nil {
		sample = prometheus.NewInvalidMetric(m.desc, err)
	}
	s.out <- sample
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func (s scrape) Collect(out chan<- prometheus.Metric) {
	s.out = out
	for _, stall := range stalls(s.Health) {
		s.emit(stalled, oneIf(stall.present), stall.cause)
	}
	s.emit(deciding, oneIf(s.Deciding != nil))
	if p := s.Progress; !p.UpdatedAt.IsZero() {
		s.emit(lastCommit, float64(p.UpdatedAt.UnixMilli())/1000)
		s.emit(lag, float64(p.Lag))
		s.emit(stalledPartitions, float64(len(p.Stalled)))
	}
	for _, r := range s.Receivers {
		s.emit(alertRequests, float64(r.Sent.Load()), r.Name, "sent")
		s.emit(alertRequests, float64(r.Failed.Load()), r.Name, "failed")
		s.emit(alertsDropped, float64(r.Dropped.Load()), r.Name)
		s.emit(alertsBacklog, float64(r.Backlog.Load()), r.Name)
		s.emit(alertFailing, oneIf(r.Failing.Load()), r.Name)
	}
	// Only the decider reports totals, so that a sum over instances counts nothing twice.
	if d := s.Deciding; d != nil {
		s.emit(alertsArmed, oneIf(d.Armed))
		s.emit(records, float64(d.Records))
		s.emit(typeErrors, float64(d.TypeErrors))
		for cause, n := range map[string]int64{"rejected": d.Rejected, "tombstone": d.Tombstones, "delete": d.Deletes, "lost": d.Lost} {
			s.emit(skipped, float64(n), cause)
		}
		for _, rule := range d.Rules {
			s.collectRule(rule)
		}
	}
}

func (s scrape) collectRule(r schemas.RuleTotals) {
	for outcome, n := range r.ByName() {
		s.emit(ruleRecords, float64(n), r.Name, outcome)
	}
	for _, state := range []schemas.State{schemas.Holds, schemas.Violated, schemas.CannotTell, schemas.Pending, schemas.NoData} {
		s.emit(ruleGroups, float64(r.Groups[state]), r.Name, string(state))
	}
	s.emit(ruleContradictions, float64(r.Contradictions), r.Name)
	s.emit(ruleOverflow, float64(r.OverflowRecords), r.Name)
	s.emit(ruleIncidents, float64(r.OpenIncidents), r.Name)
	s.emit(ruleTarget, r.Target, r.Name)
	if r.Validity != nil {
		s.emit(ruleValidity, r.Validity.Low, r.Name, "low")
		s.emit(ruleValidity, r.Validity.High, r.Name, "high")
	}
}
