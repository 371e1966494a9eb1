//go:build unix

package dashboard_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/stream/broker"
	"pacstream/stream/pipeline"
	"pacstream/stream/web"
)

func TestInABrowser(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for the page to refresh")
	}
	b := startBrowser(t)
	kafka := must(broker.Start("127.0.0.1:0", map[string]int{"orders": 1}))
	defer kafka.Close()
	client := must(kgo.NewClient(kgo.SeedBrokers(kafka.Addr()), kgo.DefaultProduceTopic("orders")))
	defer client.Close()
	for lines := range slices.Chunk(orders(), 1000) {
		var records []*kgo.Record
		for _, line := range lines {
			records = append(records, kgo.StringRecord(line))
		}
		check(t, client.ProduceSync(t.Context(), records...).FirstErr())
	}
	m := compile(t, fmt.Sprintf("kafka: {brokers: %q, session_timeout: 3s}\noutput: {every: 200ms}\n", kafka.Addr())+orderRules+manyRules(30))

	// The instance that serves the pages never decides, so all that it shows comes from the stored state.
	worker, onlooker := must(pipeline.Connect(t.Context(), m)), must(pipeline.Connect(t.Context(), m))
	defer worker.Close()
	defer onlooker.Close()
	var tasks sync.WaitGroup
	defer tasks.Wait()
	working, stopWorking := context.WithCancel(t.Context())
	defer stopWorking()
	serving, stopServing := context.WithCancel(t.Context())
	defer stopServing()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	tasks.Go(func() { _ = worker.Run(working) })
	tasks.Go(func() { _ = web.Serve(serving, listener, func() web.Monitor { return onlooker }) })
	home := "http://" + listener.Addr().String() + "/"

	inert := func() {
		t.Helper()
		if found := b.text(`[document.querySelectorAll("img, main script").length, document.title == "run"]`); found != "0,false" {
			t.Errorf("markup became part of the page: %s", found)
		}
		if strings.Contains(b.text("document.documentElement.outerHTML"), secret) {
			t.Error("the page has a value that no rule shows")
		}
	}
	b.visit(home)
	b.await("Records 24,000", "2 violated", "1 cannot tell", "1 to 20 of 34", "Latest dead letters topic orders, partition 0, offset 24000")
	if first := b.text(`document.querySelector("article h2").innerText`); first != "violated shipped-is-tracked" {
		t.Errorf("the first rule is %q", first)
	}
	if width := b.text(`Math.round(document.querySelector("path.edge").getBBox().width)`); width != "100" {
		t.Errorf("the band covers %s%% of its chart", width)
	}
	inert()
	b.look("overview")
	b.click("[rel=next]")
	b.await("21 to 34 of 34")
	b.search("TRACKED")
	b.await("UTC violated shipped-is-tracked")
	b.click("article h2 a")
	b.await("Groups, worst first", "1 open incident", "1 to 25 of 40", "order "+markup)
	if worst := b.text(`document.querySelector("table.groups td code").textContent`); worst != markup {
		t.Errorf("the worst group is %q", worst)
	}
	inert()
	b.look("groups")
	b.search("r17")
	b.await("Unknown region r17")

	b.visit(home + "?rule=express-is-light")
	b.await(`Observed carrier = "pallet"`, "So weight > 30 by", "So the rule is false", "Reasoning with the knowledge")
	b.look("rule")

	stopWorking()
	b.await("The monitor is stalled", "no instance has decided since")
	b.look("stalled")
	stopServing()
	b.await("This instance does not answer")

	path := filepath.Join(t.TempDir(), "page.html")
	check(t, os.WriteFile(path, []byte(pageOf(t, orderRules+models, orders())), 0o600))
	b.visit("file://" + path)
	b.await("Learned clauses", "Semantic loss", "Density models", "Learned rules")
	b.look("file")
	b.click("summary")
	b.await("order " + markup)
	inert()
	if b.complaints != nil {
		t.Errorf("the browser complains: %q", b.complaints)
	}
}
