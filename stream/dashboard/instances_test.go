//go:build unix

package dashboard_test

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/engine/must"
	"pacstream/stream/kafka/kafkatest"
	"pacstream/stream/live"
	"pacstream/stream/web"
)

// twoInstances has one that does not decide, and shows the stored state.
func twoInstances(t *testing.T, b *browser) {
	broker, name := startBroker(t), kafkatest.Name(t)
	client := must.Get(kgo.NewClient(kgo.SeedBrokers(broker.address), kgo.DefaultProduceTopic(name), kgo.UnknownTopicRetries(-1)))
	defer client.Close()
	must.Get(kadm.NewClient(client).CreateTopic(t.Context(), 1, -1, nil, name))
	send := func(lines []string) {
		for lines := range slices.Chunk(lines, 1000) {
			var records []*kgo.Record
			for _, line := range lines {
				records = append(records, kgo.StringRecord(line))
			}
			must.Pass(t, client.ProduceSync(t.Context(), records...).FirstErr())
		}
	}
	m := compile(t, fmt.Sprintf("kafka: {brokers: %q, session_timeout: 6s}\noutput: {every: 200ms}\n", broker.address)+
		strings.ReplaceAll(orderRules, "orders", name)+manyRules(30))

	var tasks sync.WaitGroup
	defer tasks.Wait()
	working, stopWorking := context.WithCancel(t.Context())
	defer stopWorking()
	serving, stopServing := context.WithCancel(t.Context())
	defer stopServing()
	var homes []string
	for range 2 {
		instance, listener := must.Get(live.NewHost().Connect(t.Context(), m)), must.Get(net.Listen("tcp", "127.0.0.1:0"))
		t.Cleanup(instance.Close)
		tasks.Go(func() { _ = instance.Run(working) })
		tasks.Go(func() {
			_ = web.Serve(serving, listener, web.Routes(func() []web.Monitor { return []web.Monitor{instance} }, false))
		})
		homes = append(homes, "http://"+listener.Addr().String()+"/")
	}

	// The page's own timer brings the news, while the visitor is in the search box.
	send(orders()[:18_000])
	b.visit(homes[0])
	b.await("Records 18,000")
	b.focus("#search")
	send(orders()[18_000:])
	b.await("Records 24,000", "2 violated", "1 cannot tell", "1 to 20 of 34", "Latest dead letters topic "+name+", partition 0, offset 24000")
	b.want("document.activeElement.id", "search")
	b.want(shown("article h2"), "violated shipped-is-tracked")
	b.want(`Math.round(document.querySelector("path.edge").getBBox().width)`, "100")
	b.wantInert()
	b.look("overview")

	var seen []string
	for _, home := range homes {
		b.visit(home + "?rule=shipped-is-tracked")
		b.await("Records 24,000", "Groups, worst first", "1 open incident", "1 to 25 of 40", "order "+markup)
		seen = append(seen, b.text(shown("#rules")))
	}
	if seen[0] != seen[1] {
		t.Errorf("the instances differ:\n%s\n%s", seen[0], seen[1])
	}
	b.want(`document.querySelector("table.groups td code").textContent`, markup)
	b.wantInert()
	b.look("groups")

	b.visit(homes[1] + "?rule=express-is-light")
	b.await("association")
	b.await(`Observed carrier = "pallet"`, "So weight > 30 by", "So the rule is false", "Reasoning with the knowledge")
	b.look("rule")

	// Each instance keeps an open page's rules, in grey, for as long as the broker hangs.
	const filter = `getComputedStyle(document.querySelector("article")).filter`
	for i, home := range homes {
		b.visit(home)
		b.until(filter + ` == "none"`)
		b.focus("article h2 a")
		cards := b.text(all("h2"))
		broker.hang()
		b.await("state cannot be read: no answer in 10s")
		b.want(all("h2"), cards)
		b.want(filter+" + ' ' + document.activeElement.textContent", "grayscale(1) shipped-is-tracked")
		b.look(fmt.Sprint("hung-", i))
		broker.resume()
		b.until(filter + ` == "none"`)
		b.want(all("h2"), cards)
	}

	stopWorking()
	b.await("The monitor is stalled", "no instance has decided since")
	b.look("stalled")
	stopServing()
	b.await("This instance does not answer")
	b.want(all("#updated .age"), "")
}
