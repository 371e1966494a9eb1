package rulesfile

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"pacstream/schemas/spec"
)

// settle makes the checks and defaults that involve several keys of a block, once its tags have been applied.
func settle(n *node, block any) error {
	switch block := block.(type) {
	case *spec.Kafka:
		block.Brokers = strings.Split(strings.Join(block.Brokers, ","), ",")
	case *spec.SASL:
		return settleSASL(n, block)
	case *spec.TLS:
		if (block.Cert == "") != (block.Key == "") {
			return n.Errorf("mutual TLS needs both cert and key")
		}
	case *spec.Output:
		return settleOutput(n, block)
	case *spec.Test:
		return settleTest(n, block)
	case *spec.Expectation:
		return settleExpectation(n, block)
	case *spec.Alertmanager:
		return settleAlertmanager(n, block)
	case *spec.Webhook:
		return settleWebhook(n, block)
	case *spec.Auth:
		return settleAuth(n, block)
	case *spec.Registry:
		return settleRegistry(n, block)
	case *spec.Learn:
		return settleLearn(n, block)
	case *spec.Rule:
		block.GroupsMayRest = groupsMayRest(n, block.By)
		if block.OfPeriods() {
			return settlePeriods(n, block)
		}
	case *spec.Loss:
		block.GroupsMayRest = groupsMayRest(n, block.By)
	case *spec.Constraint:
		block.Place = n.Text
		if len(n.entries) != 1 {
			return n.Errorf("a constraint is a condition, or one of exactly_one, ranking, path, dimacs and sdd")
		}
	}
	return nil
}

// groupsMayRest lets groups fall silent, unless the file says otherwise.
func groupsMayRest(n *node, by []spec.Text) bool {
	return len(by) > 0 && !n.has("no_data_after")
}

var urlPassword = regexp.MustCompile(`^[^:]*:.+@`)

// settleRegistry moves a login out of the URL, so that the URL is safe to print. No error shows the URL.
func settleRegistry(n *node, registry *spec.Registry) error {
	typed := n.get("url")
	inFile := withoutVariables(typed.Text)
	if _, rest, ok := strings.Cut(inFile, "://"); ok {
		inFile = rest
	}
	if urlPassword.MatchString(inFile) {
		return typed.Errorf("a password may not be typed into the URL; set user and password beside it, and for the password %s", passwordHint)
	}
	address, err := url.Parse(registry.URL)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" ||
		strings.Contains(address.Path, "@") || strings.ContainsAny(registry.URL, "?#") {
		return typed.Errorf("url must look like https://HOST:PORT; a login goes in user and password beside it")
	}
	if login := address.User; login != nil {
		password, hasPassword := login.Password()
		if registry.User != "" || hasPassword && n.get("password") != nil {
			return typed.Errorf("the login is given both in the URL and beside it; keep one")
		}
		if hasPassword {
			registry.Password = spec.NewSecret(password)
		}
		address.User = nil
		registry.URL, registry.User = address.String(), login.Username()
	}
	if registry.User == "" && registry.Password.Reveal() != "" {
		return n.Errorf("the registry has a password but no user")
	}
	return nil
}

type output struct {
	key   string
	topic *string
}

func outputs(o *spec.Output) []output {
	return []output{{"verdicts", &o.Verdicts}, {"stats", &o.Stats}, {"events", &o.Events}, {"rejected", &o.Rejected}}
}

// settleOutput keeps an attempt to turn a topic off from naming one.
func settleOutput(n *node, block *spec.Output) error {
	for _, o := range outputs(block) {
		switch {
		case !slices.Contains([]string{"off", "false", "no", "none"}, strings.ToLower(*o.topic)):
		case o.topic != &block.Rejected:
			return n.get(o.key).Errorf("%s names a topic, and cannot be turned off", o.key)
		case *o.topic != spec.Off:
			return n.get(o.key).Errorf("to keep no dead letters, write rejected: off")
		}
	}
	return nil
}

func nameTopics(rules *spec.Rules, defaultName string) {
	rules.Name = cmp.Or(rules.Name, defaultName)
	for _, o := range outputs(&rules.Output) {
		*o.topic = cmp.Or(*o.topic, rules.Name+"."+o.key)
	}
}

// maxNameBytes leaves room in a topic's name for the suffixes.
const maxNameBytes = 200

// RequireStream checks what a monitor on Kafka needs beyond what reading files needs.
func RequireStream(rules *spec.Rules) error {
	input := rules.Input
	switch {
	case len(input.Topics) == 0:
		return rules.Place("input.topics").Errorf("no topic to read; add input: {topics: [NAME]}")
	case checkTopic(rules.Name) != nil || len(rules.Name) > maxNameBytes:
		return rules.Place("name").Errorf(`the monitor's name %q starts the names of its topics; set name to at most %d ASCII letters, digits, ".", "_" and "-"`,
			rules.Name, maxNameBytes)
	case input.Format == spec.Avro && input.Schema == "" && input.Registry == nil:
		return rules.Place("input.format").Errorf("Avro on a topic needs its schema; add schema: FILE or registry: URL to input")
	case input.Format == spec.Protobuf && input.Schema == "" && input.Registry == nil:
		return rules.Place("input.format").Errorf("Protobuf on a topic needs its schema; add schema: FILE or registry: URL to input")
	case input.Format != spec.Protobuf && input.Message != "":
		return rules.Place("input.message").Errorf("message names a Protobuf message; add format: protobuf to input")
	}
	uses := map[string]string{rules.Name + ".positions": "the monitor's positions", rules.Name + ".state": "the monitor's state"}
	for _, topic := range input.Topics {
		tallies := rules.Name + ".tallies." + topic
		if err := checkPattern(tallies); err != nil {
			return rules.Place("name").Errorf("the internal topic %q %w; set a shorter name", tallies, err)
		}
		uses[tallies] = "the monitor's tallies"
	}
	for _, topic := range input.Topics {
		if use := uses[topic]; use != "" {
			return rules.Place("input.topics").Errorf("the topic %q holds %s; give the monitor another name", topic, use)
		}
	}
	checkFree := func(topic string, at spec.Text) error {
		if slices.Contains(input.Topics, topic) {
			return at.Errorf("the topic %q is both an input and an output, so the monitor would read its own records", topic)
		} else if use := uses[topic]; use != "" {
			return at.Errorf("the topic %q already holds %s; choose another", topic, use)
		}
		return nil
	}
	for _, o := range outputs(&rules.Output) {
		if err := checkFree(*o.topic, rules.Place("output."+o.key)); err != nil {
			return err
		}
		uses[*o.topic] = "output." + o.key
	}
	for _, rule := range rules.Rules {
		if err := checkFree(rule.Refuted, rule.Name); err != nil {
			return err
		}
	}
	return nil
}

// settlePeriods makes a rule with per an invariant, unless it gives a validity.
func settlePeriods(n *node, rule *spec.Rule) error {
	for _, key := range []string{"show", "refuted", "whole_record", "segments", "proof"} {
		if n.has(key) {
			return n.get(key).Errorf("%s is about single records, and a rule with per judges periods", key)
		}
	}
	if rule.Per%time.Millisecond != 0 {
		return n.get("per").Errorf("per is a whole number of milliseconds")
	}
	if !n.has("validity") {
		rule.Validity = 1
	}
	rule.Expect.OfPeriod = true
	return nil
}
