//go:build unix

package dashboard_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/schemas"
	"pacstream/stream/dashboard"
	"pacstream/stream/offline"
)

// TestInABrowser shares one Chromium, which is slow to start. Each part begins at a phone's width.
func TestInABrowser(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for the page to refresh")
	}
	b := startBrowser(t)
	for _, part := range []struct {
		name string
		run  func(*testing.T, *browser)
	}{
		{"a refresh keeps focus and selection", refreshKeepsFocusAndSelection},
		{"an unreadable state turns grey", unreadableStateTurnsGrey},
		{"a late batch leaves the axis in time", lateBatchLeavesTheAxisInTime},
		{"ranges and their shares", rangesAndTheirShares},
		{"a period gives its counts", periodGivesItsCounts},
		{"results are in view", resultsAreInView},
		{"since when, and for which records", sinceWhenAndForWhichRecords},
		{"a silent rule says so", silentRuleSaysSo},
		{"the demo outlasts its data", demoOutlastsItsData},
		{"broken knowledge has a page", brokenKnowledgeHasAPage},
		{"odd values", oddValues},
		{"many monitors", manyMonitors},
		{"one file", oneFile},
		{"two instances", twoInstances},
	} {
		t.Run(part.name, func(t *testing.T) {
			b.t, b.complaints = t, nil
			b.resize(phone)
			part.run(t, b)
			b.visit("about:blank")
			if b.complaints != nil {
				t.Errorf("the browser complains: %q", b.complaints)
			}
		})
	}
}

// site serves a monitor under a path prefix.
type site struct {
	url string
	sync.Mutex
	decided
}

func serve(t *testing.T, d decided) *site {
	s, mux := &site{decided: d}, http.NewServeMux()
	mux.HandleFunc("/monitors/m/{$}", func(w http.ResponseWriter, r *http.Request) {
		s.Lock()
		defer s.Unlock()
		dashboard.Serve(w, r, s.decided, nil, "../../")
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.url = server.URL + "/monitors/m/"
	return s
}

func (s *site) become(d decided) {
	s.Lock()
	defer s.Unlock()
	s.decided = d
}

const (
	timed    = "input: {time: at}\ntick: 10s\n"
	twoRules = timed + "rules: [{name: first, expect: a}, {name: second, expect: b}]"
)

func healthy() []string { return events(0, 600, always(`"a":true,"b":true`)) }

func refreshKeepsFocusAndSelection(t *testing.T, b *browser) {
	before := decide(t, twoRules, healthy())
	after := decide(t, twoRules, append(healthy(), events(600, 600, always(`"a":true,"b":false`))...))
	s := serve(t, before)
	through := func(prepare func(), expression, want string) {
		t.Helper()
		s.become(before)
		b.visit(s.url)
		b.want(all("h2"), "holds first|holds second")
		prepare()
		s.become(after)
		b.refresh()
		b.want(all("h2"), "violated second|holds first")
		b.want(expression, want)
	}
	through(func() {
		b.focus("#search")
		b.call("Input.insertText", `{"text": "half"}`)
	}, "[document.activeElement.value, document.activeElement.selectionStart]", "half,4")
	for card, name := range []string{"first", "second"} { // One stays in place, and the other moves up.
		through(func() {
			b.text(fmt.Sprintf(`(text => getSelection().setBaseAndExtent(text, 0, text, %d))(document.querySelectorAll(".summary")[%d].firstChild)`, len(name), card))
		}, "getSelection()", name)
		through(func() { b.focus(fmt.Sprintf("article:nth-child(%d) h2 a", card+1)) }, "document.activeElement.textContent", name)
	}
	through(func() {
		b.focus("#back")
		b.press("Tab")
	}, "document.activeElement.innerText", "1 holds")

	// Editing in place must give just what loading anew does.
	const main = `document.querySelector("main")`
	edited := b.text(main + ".innerText + " + main + `.querySelectorAll("*").length`)
	b.visit(s.url)
	b.want(main+".innerText + "+main+`.querySelectorAll("*").length`, edited)
}

func unreadableStateTurnsGrey(t *testing.T, b *browser) {
	d := decide(t, twoRules, healthy())
	s, filter := serve(t, d), `getComputedStyle(document.querySelector("article")).filter`
	b.visit(s.url)
	s.become(decided{trouble: errors.New("no answer from the broker")})
	b.refresh()
	b.await("no answer from the broker")
	b.want(all("h2"), "holds first|holds second")
	b.want(filter, "grayscale(1)")
	b.look("unreadable")
	s.become(d)
	b.refresh()
	b.want(filter+" + "+shown("#stalls"), "none")
}

func lateBatchLeavesTheAxisInTime(t *testing.T, b *browser) {
	fine := always(`"a":true,"b":true`)
	b.visit(serve(t, decide(t, twoRules, slices.Concat(events(0, 500, fine), events(-7200, 10, fine), events(500, 500, fine)))).url + "?rule=first")
	b.want(all(".columns text, .axis"), "May 1 12:00:00|May 1 12:16:40|Event time, UTC. Choose a period for its counts.")
	b.want(`[...document.querySelectorAll(".periods input")].reduce((sum, e) => sum + Number(e.ariaLabel.match(/([\d,]+) proved/)[1].replace(",", "")), 0)`, "10100")

	b.visit(serve(t, decide(t, "rules: [{name: r, expect: a}]", healthy())).url)
	b.want(all(".columns text, .axis"), "record 0|record 6,000|Records, as they arrived. Choose a period for its counts.")
}

func rangesAndTheirShares(t *testing.T, b *browser) {
	lines := append(events(0, 60, always(`"a":false,"b":true`)), events(3*3600, 60, always(`"a":true,"b":true`))...)
	b.visit(serve(t, decide(t, twoRules, lines)).url + "?rule=first")
	b.want(all(".ranges a"), "Hour|All")
	b.want(shown(".key"), "50% proved 0% unknown 50% refuted of all 1,200 records from 2024-05-01 12:00:00 to 15:01:00 UTC")
	b.follow("#last-1h")
	b.want(shown(".key"), "100% proved 0% unknown 0% refuted of 600 records from 2024-05-01 15:00:00 to 15:01:00 UTC")

	lines = nil
	for month := range 30 {
		lines = append(lines, events(month*30*86400, 2, always(`"a":true,"b":true`))...)
	}
	b.visit(serve(t, decide(t, strings.Replace(twoRules, "10s", "30d", 1), lines)).url)
	b.want(all(".ranges a"), "Year|All")
}

func periodGivesItsCounts(t *testing.T, b *browser) {
	const readout, rules = ".periods text", "input: {time: at}\ntick: 1m\nrules: [{name: r, expect: a, validity: 99.999%}]"
	b.visit(serve(t, decide(t, rules, events(0, 180, always(`"a":false`)))).url)
	b.want(shown(".strip"), "State: violated cannot tell no data pending holds")
	b.want(all(readout), "")
	b.tap(".periods g:nth-child(2) input")
	b.until(`document.querySelector(":checked") != null`)
	b.want(all(readout), "May 1 12:01:00 to May 1 12:02:00: violated|0 proved, 600 refuted, 0 unknown")
	b.focus("h2 a")
	b.press("Tab")
	b.press("ArrowRight")
	b.refresh()
	b.want(all(readout), "May 1 12:02:00 to May 1 12:03:00: violated|0 proved, 600 refuted, 0 unknown")
	b.want("document.activeElement.checked", "true")
	b.look("period")
}

func resultsAreInView(t *testing.T, b *browser) {
	const inView = `(box => scrollY > 0 && box.top >= 0 && box.bottom <= innerHeight)(document.querySelector("table.groups td").getBoundingClientRect())`
	s := serve(t, decide(t, orderRules+manyRules(30), orders()))
	b.visit(s.url)
	b.follow("#tile-violated")
	b.search("TRACKED")
	b.follow("article h2 a")
	b.follow("#next")
	b.await("26 to 40 of 40")
	b.until(inView)
	b.search("r17")
	b.until(inView)
	b.want(all("table.groups td:first-child"), "region r17")
	b.follow("#back")
	b.want("location.href", s.url+"?q=TRACKED&state=violated")
}

func sinceWhenAndForWhichRecords(t *testing.T, b *browser) {
	const rules = timed + `rules:
- {name: grouped, expect: ok, by: [g], validity: 100%, hold: 1h}
- {name: whole, expect: ok, validity: 100%, hold: 1h}`
	lines := events(0, 1200, func(i int) string { // a fails from 12:05 on, and b from 12:10.
		return fmt.Sprintf(`"g":"%c","ok":%v`, 'a'+i%2, i < 3000*(1+i%2))
	})
	const starts = "since 2024-05-01 12:05:00 UTC|since 2024-05-01 12:10:00 UTC"
	s := serve(t, decide(t, rules, lines))
	b.visit(s.url + "?rule=grouped")
	b.want(all("td .since"), starts)
	b.await("about 2024-05-01 12:19:50 UTC")
	for _, figures := range []string{"Validity", "Latest records"} {
		b.want(`/% for [\d,]+ records from 2024-05-01 12:\d\d:\d\d to 12:\d\d:\d\d UTC/.test(`+shown(fmt.Sprintf("[data-label=%q]", figures))+")", "true")
	}
	b.want(shown(`[data-label="All records"]`), "1,500 proved, 4,500 refuted, 0 unknown")
	b.look("since")
	b.visit(s.url)
	b.want(`[...document.querySelectorAll(".glance")].map(card => card.innerText.match(/since [^A-Z]*12:05:00/g)?.length)`, "1,1")

	b.visitFile(pageOf(t, rules, lines))
	b.want(all("td .since"), starts)
	b.want(`[...document.querySelectorAll(".glance")].map(card => card.innerText.match(/since [^A-Z]*12:05:00/g)?.length)`, "1,1")
}

func silentRuleSaysSo(t *testing.T, b *browser) {
	for failing, want := range map[int]string{-1: "r has no data", 0: "Input has stopped"} {
		d := decide(t, timed+"rules: [{name: r, expect: ok, by: [g], validity: 100%}]", events(0, 16, func(i int) string {
			return fmt.Sprintf(`"g":%d,"ok":%v`, i%16, i%16 != failing)
		}))
		start := time.Date(2024, 5, 2, 0, 0, 0, 0, time.UTC)
		d.decider.Advance(start)
		d.decider.Advance(start.Add(time.Hour))
		b.visit(serve(t, d).url + "?rule=r")
		b.await(want)
		b.want(`[...document.querySelectorAll("p.groups span")].reduce((sum, e) => sum + parseInt(e.innerText), 0)`, "16")
		b.want(`document.querySelectorAll("table.groups tbody tr").length`, "16")
	}
}

// demoOutlastsItsData moves the decider's clock as a running monitor does. With the usual no_data_after that would show.
func demoOutlastsItsData(t *testing.T, b *browser) {
	const demo = "../../cmd/pacstream/demo/birdstrikes"
	rules := string(must.Get(os.ReadFile(demo + ".yaml")))
	leave := func(rules string) {
		files := offline.Files{Names: []string{demo + ".csv.gz"}, Ticks: true, Open: func(name string) (io.ReadCloser, error) { return os.Open(name) }}
		d := decided{monitor: compile(t, rules)}
		d.decider = must.Get(files.Decide(t.Context(), d.monitor))
		for start, waited := time.Now(), time.Duration(0); waited < time.Hour; waited += time.Minute {
			d.decider.Advance(start.Add(waited))
		}
		b.visit(serve(t, d).url)
	}
	leave(strings.ReplaceAll(rules, "no_data_after: off", ""))
	b.await("no data fast-means-airborne")
	leave(rules)
	b.want(all("article h2"), "violated no-damage|cannot tell speed-limit-strict|pending speed-limit|holds fast-means-airborne")
	b.want(all(".ranges a"), "Year|All")
	b.look("demo")
}

func brokenKnowledgeHasAPage(t *testing.T, b *browser) {
	const rules = timed + "knowledge: [heavy -> weight > 30]\nrules: [{name: r, expect: weight > 0}]"
	b.visit(serve(t, decide(t, rules, events(0, 600, func(i int) string { return fmt.Sprintf(`"heavy":true,"weight":%d`, 25+i%20) }))).url)
	b.follow("article h2 a")
	b.want(shown("h2"), "violated $knowledge")
	b.await("line heavy -> weight > 30", "Latest refuted records")
	b.look("knowledge")
}

func oddValues(t *testing.T, b *browser) {
	const rules = timed + `rules:
- {name: r, expect: ok, by: [dest], validity: 100%, description: "<i>about</i>", owner: shop, runbook: "https://example.com/?a=<b>"}
- {name: hidden, expect: x, runbook: "javascript:alert(1)"}
fields: {x: {}}`
	values := []string{`"a\u202eb"`, `"` + strings.Repeat("x", 900) + `"`, `""`, `" "`, "null", `"DEN"`, `"q\"\\"`, "\"`tick`\""}
	s := serve(t, decide(t, rules, events(0, 600, func(i int) string { return `"ok":false,"dest":` + values[i%len(values)] })))
	b.visit(s.url + "?rule=r")
	for _, want := range []string{`dest a\u202eb`, "x…x", "dest empty", `dest " "`, "dest masked", "dest `tick`", "<i>about</i>", "Owner shop"} {
		b.await(want)
	}
	b.want(`document.querySelector(".facts a").href`, "https://example.com/?a=%3cb%3e")
	b.want(`/\u202e|x{81}/.test(document.body.innerText)`, "false")
	b.look("values")
	for text, want := range map[string]string{"DE": "dest DEN", `"\`: `dest q"\`, "masked": "dest masked", "u202e": `dest a\u202eb`} {
		b.search(text)
		b.want(all("table.groups td:first-child"), want)
	}
	b.visit(s.url + "?rule=hidden")
	b.await("collect x, or", "javascript:alert(1)")
	b.want(all(".summary code, .facts a"), "x")
}

func manyMonitors(t *testing.T, b *browser) {
	status := func(lines []string) *schemas.Status {
		return decide(t, twoRules, lines).decider.Details(operators.Latest).Status
	}
	one := serve(t, decide(t, twoRules, healthy()))
	listed := []dashboard.Listed{
		{Name: "well", Link: one.url, Status: status(healthy())},
		{Name: "young", Status: status(healthy()[:10])},
		{Name: markup, Stalls: []string{"stopped: no such topic"}},
		{Name: "broken", Status: status(events(0, 600, always(`"a":true,"b":false`)))},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { dashboard.ServeList(w, r, listed) }))
	defer server.Close()
	b.visit(server.URL)
	b.refresh()
	b.want(all("h2 a"), "broken|"+markup+"|young|well")
	b.want("document.title", "Stalled · 1 violated · pacstream")
	b.await("second is violated", "stopped: no such topic")
	b.look("monitors")
	b.follow("article:last-child a")
	b.want(`document.querySelector("#back").pathname`, "/")
}

func (b *browser) wantInert() {
	b.t.Helper()
	b.want(`[document.querySelectorAll("img, main script").length, document.title == "run"]`, "0,false")
	b.want(fmt.Sprintf("document.documentElement.outerHTML.includes(%q)", secret), "false")
}

func (b *browser) visitFile(page string) {
	path := filepath.Join(b.t.TempDir(), "page.html")
	must.Pass(b.t, os.WriteFile(path, []byte(page), 0o600))
	b.visit("file://" + path)
}

func oneFile(t *testing.T, b *browser) {
	b.visitFile(pageOf(t, orderRules+models, orders()))
	b.await("Learned clauses", "Semantic loss", "Density models", "Learned rules")
	b.focus("summary")
	b.press("Enter")
	b.await("order " + markup)
	b.wantInert()
	b.look("file")
}
