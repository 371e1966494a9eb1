package cause_test

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/operators/cause"
	"pacstream/operators/copies"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/offline"
	"pacstream/stream/rulesfile"
)

func compile(rules string) *monitor.Monitor {
	return must.Get(monitor.New(must.Get(rulesfile.Parse("test.yaml", []byte(rules)))))
}

func file(name, contents string) offline.Files {
	return offline.Files{Names: []string{name}, Numbered: true, Open: func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(contents)), nil }}
}

// ask passes over a file for the rule r, or for some of its groups.
func ask(t testing.TB, rules, name, contents string, options cause.Options, groups ...schemas.Group) *cause.Inquiry {
	m, subjects := compile(rules), []cause.Subject{}
	for _, group := range append(groups, schemas.NoGroup) {
		subjects = append(subjects, cause.Subject{Rule: "r", Group: group, Room: *room})
	}
	inquiry := must.Get(cause.New(m.Background, m.Validity, subjects, options))
	must.Pass(t, offline.Inquire(t.Context(), file(name, contents), m, inquiry))
	return inquiry
}

type order struct {
	number                     int
	platform, version, country string
	amount                     int
	tax, more                  string // JSON: a value, and further members
}

// orders makes records, each of which the fault may change.
func orders(n int, fault func(*order, *rand.Rand)) string {
	var lines strings.Builder
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	for i := range n {
		o := order{i, pick("ios", "android", "web"), pick("5.0", "5.1", "5.2"), pick("DE", "FR", "US", "JP"), random.IntN(2000), "1", ""}
		fault(&o, random)
		fmt.Fprintf(&lines, `{"id":"A-%d","at":%d,"app":{"platform":%q,"version":%q},"country":%q,"amount":%d,"tax":%s%s}`+"\n",
			o.number, 1_700_000_000+o.number, o.platform, o.version, o.country, o.amount, o.tax, o.more)
	}
	return lines.String()
}

func (o *order) failIf(fails bool) {
	if fails {
		o.tax = "0"
	}
}

func wheres(c *schemas.Cause) (all []string) {
	for _, s := range c.Segments {
		all = append(all, s.Where)
	}
	return all
}

const taxRule = "rules: [{name: r, expect: tax > 0}]\n"

func TestSegments(t *testing.T) {
	for name, c := range map[string]struct {
		rules string
		fault func(*order, *rand.Rand)
		want  []string
	}{
		"three fields": {taxRule, func(o *order, _ *rand.Rand) { o.failIf(o.platform == "ios" && o.version == "5.2" && o.country == "DE") },
			[]string{`app.platform = "ios" and app.version = "5.2" and country = "DE"`}},
		"a range": {taxRule, func(o *order, _ *rand.Rand) { o.failIf(o.amount >= 500 && o.amount < 800) }, []string{"amount >= 500 and amount < 800"}},
		"two causes that share a field": {taxRule, func(o *order, _ *rand.Rand) {
			o.failIf(o.platform == "web" && (o.country == "JP" && o.version == "5.0" || o.country == "US" && o.amount > 1000))
		}, []string{`app.platform = "web" and country = "US" and amount > 1000`, `app.platform = "web" and app.version = "5.0" and country = "JP"`}},
		"absence": {taxRule, func(o *order, random *rand.Rand) {
			o.failIf(random.IntN(20) == 0)
			if o.tax != "0" {
				o.more = `,"tax code":7`
			}
		}, []string{"not has(`tax code`)"}},
		"a value that is not declared": {taxRule + "fields: {country: {values: [DE, FR, US]}}", func(o *order, _ *rand.Rand) { o.failIf(o.country == "JP") },
			[]string{`matches(country, "^JP$")`}},
		"a redacted value": {taxRule + "fields: {country: {redacted: [JP]}}", func(o *order, random *rand.Rand) {
			o.failIf(o.platform == "web" && random.IntN(2) == 0)
		}, []string{`app.platform = "web"`}},
		"what goes with a premise": {`rules: [{name: r, expect: 'country = "DE" -> tax > 0'}]`, func(o *order, random *rand.Rand) {
			o.more = fmt.Sprintf(`,"german":%t`, o.country == "DE")
			o.failIf(random.IntN(2) == 0)
		}, nil},
		"a fault in all records from some time on": {taxRule, func(o *order, random *rand.Rand) {
			o.more = fmt.Sprintf(`,"batch":%d`, o.number/500)
			o.failIf(o.number > 4250 && random.IntN(2) == 0)
		}, nil},
		"one record that is sent again and again": {taxRule, func(o *order, random *rand.Rand) {
			if random.IntN(10) == 0 {
				*o = order{1, "ios", "5.0", "DE", 7, "0", ""}
			}
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			records := orders(6000, c.fault)
			found := ask(t, c.rules, "orders.jsonl", records, cause.Options{}).Explain(0, "")
			if !slices.Equal(wheres(found), c.want) {
				t.Fatalf("got %q, want %q: %s", wheres(found), c.want, found.Summary)
			}
			// As a rule's `when`, a segment selects the records that were counted in it.
			for _, s := range found.Segments {
				_, fields, _ := strings.Cut(c.rules, "\n")
				m := compile(fmt.Sprintf("rules: [{name: r, when: %q, expect: tax > 0}]\n%s", s.Where, fields))
				got := must.Get(file("orders.jsonl", records).Decide(t.Context(), m)).Report(operators.Whole).Rules[0]
				if got.Refuted != s.Failed || got.Proved+got.Refuted != s.Records {
					t.Errorf("%s selects %+v, but was said to have %d failures in %d records", s.Where, got.Outcomes, s.Failed, s.Records)
				}
			}
		})
	}
}

func TestWhatIsNew(t *testing.T) {
	records := orders(8000, func(o *order, random *rand.Rand) {
		if o.number >= 6000 && random.IntN(3) == 0 {
			o.version = "6.0"
		}
		o.failIf(o.version == "6.0" || o.number >= 4000 && o.country == "FR" && o.platform == "web")
	})
	found := ask(t, taxRule, "orders.jsonl", records, cause.Options{}).Explain(0, "")
	if len(found.Segments) != 2 {
		t.Fatal(found.Summary)
	}
	release, old := found.Segments[0], found.Segments[1]
	near := func(got, want int64) bool { return math.Abs(float64(got-want)) < 100 }
	if release.Where != `app.version = "6.0"` || !release.New || !near(release.SinceRecord, 6000) || old.New || !near(old.SinceRecord, 4000) || old.Inside < 0.98 {
		t.Error(found.Summary)
	}
}

func TestASegmentWithinAWiderFault(t *testing.T) {
	records := orders(20000, func(o *order, random *rand.Rand) {
		o.failIf(o.number >= 10000 && (o.platform == "ios" && o.country == "DE" && o.version == "5.2" || random.IntN(100) == 0))
	})
	found := ask(t, taxRule, "orders.jsonl", records, cause.Options{}).Explain(0, "")
	if !slices.Equal(wheres(found), []string{`app.platform = "ios" and app.version = "5.2" and country = "DE"`}) || found.Segments[0].Inside < 0.98 || found.SinceRecord == 0 {
		t.Error(string(schemas.Marshal(found)))
	}
}

func TestUnknownRecordsAndGroups(t *testing.T) {
	records := orders(6000, func(o *order, _ *rand.Rand) {
		if o.country == "DE" && o.platform == "ios" {
			o.tax = "null"
		}
		o.failIf(o.country == "FR" && o.version == "5.1")
	})
	inquiry := ask(t, "rules: [{name: r, expect: tax > 0, by: [country]}]", "orders.jsonl", records, cause.Options{}, `{"country":"DE"}`, `{"country":"FR"}`)
	for i, want := range []string{`unknown ["app.platform = \"ios\""]`, `refuted ["app.version = \"5.1\""]`, `refuted ["app.version = \"5.1\" and country = \"FR\""]`} {
		if found := inquiry.Explain(i, ""); fmt.Sprintf("%s %q", found.Of, wheres(found)) != want {
			t.Errorf("got %s, want %s", found.Summary, want)
		}
	}
}

func TestCopiesDoNotConfirmEachOther(t *testing.T) {
	records := strings.Repeat(orders(100, func(o *order, random *rand.Rand) { o.failIf(random.IntN(20) == 0) }), 60)
	detected := ask(t, taxRule, "orders.jsonl", records, cause.Options{}).Explain(0, "")
	fooled := ask(t, taxRule, "orders.jsonl", records, cause.Options{EqualRecords: copies.Independent}).Explain(0, "")
	if len(detected.Segments) > 0 || detected.Copies != 5900 || len(fooled.Segments) == 0 {
		t.Errorf("as copies: %s\nas independent: %s", detected.Summary, fooled.Summary)
	}
}

func TestRecordsThatAreEqualByChanceAllCount(t *testing.T) {
	var table strings.Builder
	random := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		a, b := random.IntN(3), random.IntN(4)
		fmt.Fprintf(&table, "a%d,b%d,%d\n", a, b, min(a+b, 1))
	}
	found := ask(t, taxRule, "table.csv", "a,b,tax\n"+table.String(), cause.Options{}).Explain(0, "")
	if !slices.Equal(wheres(found), []string{`a = "a0" and b = "b0"`}) {
		t.Error(found.Summary)
	}
}

func TestPublicCausesNameOnlyListedAndFrequentValues(t *testing.T) {
	common := func(o *order, _ *rand.Rand) { o.failIf(o.platform == "ios" && o.amount > 1500) }
	rare := func(o *order, _ *rand.Rand) {
		if o.number%300 == 0 && o.number > 300 {
			o.country, o.tax = "VA", "0"
		}
	}
	for _, c := range []struct {
		lists string
		fault func(*order, *rand.Rand)
		want  string
	}{
		{"show: []", common, `"" [app.platform amount]`},
		{"show: [app.platform]", common, `"app.platform = \"ios\"" [amount]`},
		{"segments: [amount]", common, `"amount > 1500" [app.platform]`},
		{"segments: [country]", rare, `"" [country]`},
	} {
		found := ask(t, "rules: [{name: r, expect: tax > 0, "+c.lists+"}]", "orders.jsonl", orders(6000, c.fault), cause.Options{Public: true}).ExplainAgain(0, 0)
		if len(found.Segments) != 1 || fmt.Sprintf("%q %s", found.Segments[0].Where, found.Segments[0].Withheld) != c.want || !strings.HasSuffix(found.Summary, "pacstream why RULES r") {
			t.Errorf("with %s: %s", c.lists, schemas.Marshal(found))
		}
	}
}

func TestLargeRecordsMakeASmallerSample(t *testing.T) {
	defer func(usual int) { *cause.SampleBytes = usual }(*cause.SampleBytes)
	*cause.SampleBytes = 200 << 10
	records := orders(2000, func(o *order, _ *rand.Rand) {
		o.more = fmt.Sprintf(`,"text":"x%0200d"`, o.number)
		o.failIf(o.platform == "ios")
	})
	found := ask(t, taxRule, "orders.jsonl", records, cause.Options{}).Explain(0, "")
	if !found.Sampled || found.Records != 2000 || !slices.Equal(wheres(found), []string{`app.platform = "ios"`}) || found.Segments[0].Failed != found.Failed {
		t.Error(string(schemas.Marshal(found)))
	}
}

func TestGroupsOfLongAndMaskedValues(t *testing.T) {
	const long = "a tenant whose name is long"
	records := orders(3000, func(o *order, _ *rand.Rand) {
		o.more = []string{`,"tenant":"` + long + `"`, `,"tenant":"` + long + `er"`, ""}[o.number%3]
		o.failIf(o.platform == []string{"ios", "web", "android"}[o.number%3])
	})
	inquiry := ask(t, "rules: [{name: r, expect: tax > 0, by: [tenant, country]}]", "orders.jsonl", records, cause.Options{},
		`{"tenant":"`+long+`","country":"DE"}`, `{"tenant":null,"country":"DE"}`)
	for i, want := range []struct{ where, record string }{{`app.platform = "ios"`, `"` + long + `"}`}, {`app.platform = "android"`, `"tax":\d}`}} {
		members := len(regexp.MustCompile(`"DE".*`+want.record).FindAllString(records, -1))
		if found := inquiry.Explain(i, ""); !slices.Equal(wheres(found), []string{want.where}) || found.Records != int64(members) {
			t.Errorf("of %d records: %s", members, schemas.Marshal(found))
		}
	}
}

// The sample is a part of these records, and they fill several chunks.
func TestEveryLayoutOfAFileGivesTheSameCause(t *testing.T) {
	lines := orders(9000, func(o *order, random *rand.Rand) { o.failIf(o.platform == "ios" && random.IntN(2) == 0) })
	var table strings.Builder
	table.WriteString("id,at,platform,version,country,amount,tax\n")
	record := regexp.MustCompile(`{"id":"(.*)","at":(.*),"app":{"platform":"(.*)","version":"(.*)"},"country":"(.*)","amount":(.*),"tax":(.*)}`)
	table.WriteString(record.ReplaceAllString(lines, "\"$1\r\nand more\",$2,$3,v$4,$5,$6,$7\r\n\r"))
	lines = strings.NewReplacer(`"app":{`, "", `"},"country"`, `","country"`).Replace(lines)
	var want string
	for _, c := range [][2]string{
		{"plain.jsonl", lines}, {"gaps.jsonl", strings.ReplaceAll(lines, "0}\n", "0}\n\nnot JSON\n")},
		{"one-line.json", "[" + strings.ReplaceAll(strings.ReplaceAll(strings.TrimSpace(lines), "0}\n", "0},7,"), "\n", ",") + "]"},
		{"table.csv", table.String()},
	} {
		m := compile(taxRule)
		inquiry := must.Get(cause.New(m.Background, m.Validity, []cause.Subject{{Rule: "r", Group: schemas.NoGroup, Room: 2000}}, cause.Options{}))
		must.Pass(t, offline.Inquire(t.Context(), file(c[0], c[1]), m, inquiry))
		found := inquiry.Explain(0, "")
		want = cmp.Or(want, string(schemas.Marshal(found)))
		if string(schemas.Marshal(found)) != want || !slices.Equal(wheres(found), []string{`platform = "ios"`}) || found.Segments[0].Share != 1 {
			t.Errorf("%s gives %s, and the first %s", c[0], schemas.Marshal(found), want)
		}
	}
}

func TestAFileThatShrinksBetweenThePassesIsAnError(t *testing.T) {
	records := orders(100, func(o *order, _ *rand.Rand) { o.failIf(o.platform == "ios") })
	m, files := compile(taxRule), file("orders.jsonl", "")
	files.Open = func(string) (io.ReadCloser, error) {
		defer func() { records = records[:len(records)/2] }()
		return io.NopCloser(strings.NewReader(records)), nil
	}
	inquiry := must.Get(cause.New(m.Background, m.Validity, []cause.Subject{{Rule: "r", Group: schemas.NoGroup}}, cause.Options{}))
	if err := offline.Inquire(t.Context(), files, m, inquiry); err == nil || err.Error() != "orders.jsonl changed while it was being read" {
		t.Error(err)
	}
}

func TestDeletesAreSampledToo(t *testing.T) {
	var events strings.Builder
	for line := range strings.Lines(orders(3000, func(*order, *rand.Rand) {})) {
		if strings.Contains(line, `"DE"`) {
			fmt.Fprintf(&events, `{"op":"d","before":%s,"after":null}`+"\n", strings.TrimSpace(line))
		} else {
			fmt.Fprintf(&events, `{"op":"u","before":%s,"after":%[1]s}`+"\n", strings.TrimSpace(line))
		}
	}
	found := ask(t, "input: {envelope: debezium}\nrules: [{name: r, expect: $op != \"d\"}]", "events.jsonl", events.String(),
		cause.Options{Ignore: []spec.Text{{Value: "id"}, {Value: "at"}, {Value: "app"}, {Value: "country"}, {Value: "amount"}, {Value: "tax"}}}).Explain(0, "")
	if !slices.Equal(wheres(found), []string{`before.country = "DE"`}) || found.Failed != int64(strings.Count(events.String(), `"d"`)) {
		t.Error(found.Summary)
	}
}
