package draft_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/operators/copies"
	"pacstream/operators/draft"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/offline"
	"pacstream/stream/rulesfile"
)

func compile(text string) *monitor.Monitor {
	return must.Get(monitor.New(must.Get(rulesfile.Parse("test.yaml", []byte(text)))))
}

func files(name, text string) offline.Files {
	return offline.Files{Names: []string{name}, Open: func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }}
}

func table(header string, rows int, row func(i int) string) offline.Files {
	lines := []string{header}
	for i := range rows {
		lines = append(lines, row(i))
	}
	return files("table.csv", strings.Join(lines, "\n"))
}

// mine also wants every rule to hold under `check`, with the counts that it was given.
func mine(t *testing.T, settings string, input offline.Files, options draft.Options) (d *draft.Draft, rules []string) {
	t.Helper()
	m := compile(settings + "\nmine: {}")
	sample := must.Get(offline.Sample(t.Context(), input, m))
	room, passes := 0, map[int]int{}
	run := func(pass *monitor.Monitor) (*schemas.Status, error) {
		passes[room]++
		return must.Get(input.Decide(t.Context(), pass)).Report(operators.Whole), nil
	}
	rehearse := func(pass *monitor.Monitor) error { return offline.Rehearse(t.Context(), sample, pass) }
	options.Kinds, options.Adaptive = schemas.RuleKinds, true
	// With no room the input is read again to judge the rules, and with little a tape is begun and given up.
	for _, room = range []int{0, 20_000, 1 << 30} {
		last := d
		d = must.Get(draft.Mine(m, draft.Input{Sample: sample, Run: run, Rehearse: rehearse, Room: room}, options))
		if last != nil && !reflect.DeepEqual(d.Rules, last.Rules) {
			t.Errorf("room for %d bytes gives\n%+v\nand less gives\n%+v", room, d.Rules, last.Rules)
		}
	}
	if d.Time != nil && len(d.Status.TypeErrors) == 0 && passes[room] >= passes[0] {
		t.Errorf("room spares no pass: %v", passes)
	}
	if len(d.Rules) == 0 {
		return d, nil
	}
	text := settings + "\nrules:\n"
	for _, r := range d.Rules {
		rules = append(rules, r.Rule)
		text += fmt.Sprintf("- name: %s\n  expect: %s\n  validity: %v\n", r.Name, rulesfile.Spell(r.Rule), r.Target)
		if r.When != "" {
			text += "  when: " + rulesfile.Spell(r.When) + "\n"
		}
	}
	if strings.Contains(text, "shipped_at") {
		text += "fields: {ordered_at: {type: timestamp}}"
	}
	for i, s := range must.Get(run(compile(text))).Rules {
		if r := d.Rules[i]; s.State != schemas.Holds || s.InScope() != r.Observed || s.InScope()-s.Proved != r.Violations {
			t.Errorf("%+v is %s under check, with %+v", r, s.State, s.Outcomes)
		}
	}
	return d, rules
}

func orders(seed uint64) offline.Files {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	cents := func(n int) string { return fmt.Sprintf("%d.%02d", n/100, n%100) }
	const header = "order_id,token,email,sku,status,country,channel,qty,price,subtotal,tax,shipping,discount,total,low,high,ordered_at,shipped_at,n1,n2,n3,n4,n5,n6"
	return table(header, 9000, func(i int) string {
		qty, price, shipping := 1+random.IntN(20), 100+random.IntN(9000), random.IntN(1500)
		tax, discount := random.IntN(3000), random.IntN(4)/3*random.IntN(100)
		total := qty*price + tax + shipping - discount
		if random.IntN(2000) == 0 {
			total += 500
		}
		low, ordered := 50000+random.IntN(50000), time.Unix(1_700_000_000+int64(600*i), 0).UTC()
		cells := []string{
			fmt.Sprintf("ORD-%06d", i), fmt.Sprintf("%08x-0000-4000-8000-%012x", random.Uint32(), random.Uint64()>>16),
			fmt.Sprintf("user%d@example.com", random.IntN(3000)), fmt.Sprintf("%c%c-%04d", 'A'+random.IntN(26), 'A'+random.IntN(26), random.IntN(300)),
			pick("new", "paid", "shipped"), pick("DE", "FR", "US"), pick("web", "app"), fmt.Sprint(qty), cents(price), cents(qty * price), cents(tax),
			cents(shipping), cents(discount), cents(total), fmt.Sprint(low), fmt.Sprint(low + random.IntN(9000)),
			ordered.Format(time.RFC3339), ordered.Add(time.Duration(random.IntN(200_000)) * time.Second).Format(time.RFC3339),
		}
		for range 6 {
			cells = append(cells, fmt.Sprint(random.IntN(1000)))
		}
		for _, sometimes := range []int{2, 10, 11, 15, 17} {
			if random.IntN(8) == 0 {
				cells[sometimes] = ""
			}
		}
		return strings.Join(cells, ",")
	})
}

func TestPlantedRulesAreAmongTheFirstTwenty(t *testing.T) {
	for seed := range uint64(3) {
		d, rules := mine(t, "", orders(seed), draft.Options{})
		for _, planted := range []string{
			"total = subtotal + tax + shipping - discount", "subtotal = qty * price", "low <= high", "ordered_at <= shipped_at",
			"is_uuid(token)", "is_email(email)", `matches(order_id, "^ORD-[0-9]{6}$")`, `matches(sku, "^[A-Z]{2}-[0-9]{4}$")`,
			`status in ("new", "paid", "shipped")`, "unique(order_id, 24h)", "unique(token, 24h)",
		} {
			if !slices.Contains(rules[:20], planted) {
				t.Errorf("seed %d: %s is not among\n%s", seed, planted, strings.Join(rules[:20], "\n"))
			}
		}
		if d.Rules[0].Name != "always-present" || d.Copies != nil || !slices.Equal(d.Time, []string{"ordered_at"}) {
			t.Errorf("seed %d: first %+v, copies %+v, time %q", seed, d.Rules[0], d.Copies, d.Time)
		}
		if i := slices.IndexFunc(rules, func(rule string) bool {
			return strings.HasPrefix(rule, "low > ") || strings.HasPrefix(rule, "high <= ")
		}); i >= 0 {
			t.Errorf("seed %d: %s is a fragment of low <= high", seed, rules[i])
		}
	}
}

func TestASumOfRoundedOrFloatingPartsGetsATolerance(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	_, rules := mine(t, "", table("a,b,sum,net,vat,gross", 5000, func(int) string {
		a, b, net, vat := 100*random.Float64(), 100*random.Float64(), 100*random.Float64(), 20*random.Float64()
		return fmt.Sprintf("%v,%v,%v,%.2f,%.2f,%.2f", a, b, a+b, net, vat, net+vat)
	}), draft.Options{})
	for _, want := range []string{"abs(a + b - sum) <= 0.000001", "abs(net + vat - gross) <= 0.01"} {
		if !slices.Contains(rules, want) {
			t.Errorf("%s is not among %q", want, rules)
		}
	}
}

func TestAKeyIsJudgedOnEveryRecord(t *testing.T) {
	const records = 60_000
	for _, settings := range []string{"", "input: {time: at}"} {
		random := rand.New(rand.NewPCG(9, 9))
		d, rules := mine(t, settings, table("at,row,coupon_id,retry_id,amount", records, func(i int) string {
			coupon := []string{"", fmt.Sprint("C", i)}[i%2]
			if i == 4001 {
				coupon = "C3999"
			}
			// So few repeats hardly show in a sample.
			return fmt.Sprint(1_700_000_000+i, ",", i, ",", coupon, ",", i-i%40/39, ",", random.Float64())
		}), draft.Options{})
		at := slices.Index(rules, "unique(coupon_id, 24h)")
		if at < 0 || d.Rules[at].Violations != 1 || !slices.Contains(rules, "unique(row, 24h)") || slices.Contains(rules, "unique(retry_id, 24h)") {
			t.Errorf("%s: mined %+v", settings, d.Rules)
		}
	}
}

func coins(random *rand.Rand, count int) string {
	cells := make([]string, count)
	for i := range cells {
		cells[i] = fmt.Sprint(random.IntN(2))
	}
	return strings.Join(cells, ",")
}

func TestCopiesAreNoEvidence(t *testing.T) {
	const header = "id,a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x"
	random, rows := rand.New(rand.NewPCG(2, 2)), make([]string, 40)
	for i := range rows {
		rows[i] = coins(random, 24)
	}
	for name, id := range map[string]func(int) int{"whole": func(i int) int { return i % 40 }, "with new ids": func(i int) int { return i }} {
		input := table(header, 6000, func(i int) string { return fmt.Sprint(id(i), ",", rows[i%40]) })
		for _, all := range []bool{false, true} {
			if d, rules := mine(t, "", input, draft.Options{All: all}); len(rules) > 0 || d.Copies == nil || d.Copies.Distinct != 40 {
				t.Errorf("%s: copies %+v, rules %q", name, d.Copies, rules)
			}
		}
		if _, rules := mine(t, "", input, draft.Options{All: true, EqualRecords: copies.Independent}); len(rules) == 0 {
			t.Errorf("%s: no clause holds of the rows by chance, so the test shows nothing", name)
		}
	}
}

func TestARuleThatTheOriginalsCertifyKeepsTheCountsOfAllRecords(t *testing.T) {
	random, rows := rand.New(rand.NewPCG(3, 3)), make([]string, 6000)
	for i := range rows {
		paid := random.IntN(2)
		rows[i] = fmt.Sprint(paid, ",", paid*random.IntN(2), ",", random.Float64())
	}
	d, rules := mine(t, "", table("paid,shipped,noise", 18000, func(i int) string { return rows[i%6000] }), draft.Options{})
	at := slices.Index(rules, "shipped -> paid")
	if at < 0 || d.Count.Draws() != 6000 || d.Rules[at].Observed != 18000 || d.Rules[at].Validity.Low > 0.998 {
		t.Errorf("%d draws give %+v", d.Count.Draws(), d.Rules)
	}
}

func TestEventsWithFewValuesAndTheirOwnIDsAreNoCopies(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	d, rules := mine(t, "", table("id,country,currency", 5000, func(i int) string {
		return fmt.Sprint(i, ",", []string{"DE,EUR", "US,USD", "GB,GBP", "JP,JPY"}[random.IntN(4)])
	}), draft.Options{})
	equivalences := slices.DeleteFunc(slices.Clone(rules), func(rule string) bool { return !strings.Contains(rule, "<->") })
	if d.Copies != nil || len(equivalences) != 4 || !slices.ContainsFunc(d.Rules, func(r schemas.Clause) bool { return r.Name == "country-is-DE-iff-currency-is-EUR" }) {
		t.Errorf("copies %+v, rules %q", d.Copies, rules)
	}
}

func TestRulesHoldDespiteWrongTypesAndRedactions(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	input := table("games,score,tier", 6000, func(int) string {
		games := random.IntN(400)
		tier := []string{"low", "high"}[games/200]
		switch random.IntN(25) {
		case 0:
			return "-,-," + tier
		case 1:
			tier = "HIDDEN"
		}
		return fmt.Sprint(games, ",", 1000-games+random.IntN(50), ",", tier)
	})
	for _, all := range []bool{false, true} {
		d, _ := mine(t, "fields: {tier: {redacted: [HIDDEN]}}", input, draft.Options{All: all})
		if !slices.ContainsFunc(d.Rules, func(r schemas.Clause) bool { return r.When == `type(games) = "number" and shown(tier)` }) {
			t.Errorf("mined %+v", d.Rules)
		}
	}
}

func TestRejectedRecordsCountAgainstEveryRule(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	for every, want := range map[int]bool{3000: true, 50: false} {
		var text strings.Builder
		for i := range 6000 {
			if i%every == 1 {
				text.WriteString("{\n")
			}
			fmt.Fprintf(&text, "{\"a\": %v}\n", random.Float64())
		}
		if _, rules := mine(t, "", files("a.jsonl", text.String()), draft.Options{}); len(rules) > 0 != want {
			t.Errorf("with one in %d rejected: %q", every, rules)
		}
	}
}

func TestOnlyWhatHoldsInEveryPartOfTheTimeIsKept(t *testing.T) {
	const records = 30000
	for header, want := range map[string]bool{"other,a,b,c,d,meter": true, "created_at,a,b,c,d,meter": false} {
		random := rand.New(rand.NewPCG(7, 7))
		d, rules := mine(t, "", table(header, records, func(i int) string {
			a, c := random.IntN(2), random.IntN(2)
			b := a | random.IntN(2)
			if i > records-120 {
				a, b = 1, 0
			}
			return fmt.Sprintf("%d,%d,%d,%d,%d,%.1f", 1_700_000_000+i, a, b, c, c|random.IntN(2), float64(i)+random.Float64())
		}), draft.Options{})
		hasRange := slices.ContainsFunc(d.Rules, func(r schemas.Clause) bool { return r.Name == "meter-range" })
		if slices.Contains(rules, "a -> b") != want || hasRange != want || !slices.Contains(rules, "c -> d") {
			t.Errorf("%s gives %q", header, rules)
		}
	}
}

func TestFieldsThatComeTogetherDoNotFillTheList(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	_, rules := mine(t, "", table("a1,a2,b1,b2,c1,c2,d1,d2,e1,e2", 8000, func(int) string {
		pairs := slices.Repeat([]string{","}, 5)
		for i := range pairs {
			if random.IntN(2) == 0 {
				pairs[i] = fmt.Sprint(random.IntN(1000), ",", random.IntN(1000))
			}
		}
		return strings.Join(pairs, ",")
	}), draft.Options{})
	rules = slices.DeleteFunc(rules, func(rule string) bool { return !strings.Contains(rule, "has(") })
	if len(rules) != 2 || !strings.Contains(rules[0], "<->") {
		t.Errorf("mined %q", rules)
	}
}
