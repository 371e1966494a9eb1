package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"pacstream/stream/kafka/kafkatest"
)

// joined is a member that runs in the background.
type joined struct {
	current     atomic.Pointer[Generation]
	generations atomic.Int32
	leave       func()
}

func (w *world) join(client *Client, m Membership) *joined {
	ctx, cancel := context.WithCancel(w.ctx)
	done := make(chan struct{})
	j := &joined{leave: func() { cancel(); <-done }}
	go func() {
		defer close(done)
		err := client.Join(ctx, m, func(ctx context.Context, g *Generation) error {
			j.generations.Add(1)
			j.current.Store(g)
			<-ctx.Done()
			j.current.Store(nil)
			return ctx.Err()
		})
		if err != nil {
			w.Error(err)
		}
	}()
	w.Cleanup(j.leave)
	return j
}

// shared waits until the members hold the partitions evenly, each once, and only the first of them leads.
func (w *world) shared(partitions int, members ...*joined) {
	w.Helper()
	w.eventually(fmt.Sprintf("%d members share %d partitions", len(members), partitions), func() bool {
		held, total := map[Partition]bool{}, 0
		for i, j := range members {
			g := j.current.Load()
			if g == nil || g.Leads != (i == 0) || len(g.Partitions) < partitions/len(members) {
				return false
			}
			for _, p := range g.Partitions {
				held[p] = true
				total++
			}
		}
		return len(held) == partitions && total == partitions
	})
}

func (w *world) membership(partitions int) Membership {
	return Membership{Group: kafkatest.Name(w), Topics: []string{w.topic(partitions).Topic}, Lead: w.topic(1), SessionTimeout: 2 * time.Second}
}

func TestGroupRebalancesByRankAndTakesUpAddedPartitions(t *testing.T) {
	w := newWorld(t)
	m := w.membership(2)
	ranked := func(rank int64) *joined {
		m.Rank = rank
		return w.join(w.client, m)
	}
	middle := ranked(5)
	w.shared(2, middle)
	low := ranked(1)
	w.shared(2, middle, low)
	high := ranked(9)
	w.shared(2, high, middle, low)
	w.ok(w.client.Ensure(w.ctx, Topic{Name: m.Topics[0], Partitions: 6}))
	w.shared(6, high, middle, low)
	high.leave()
	w.shared(6, middle, low)
}

func TestAdvertisedPositionsReachLagTools(t *testing.T) {
	w := newWorld(t)
	m := w.membership(2)
	member := w.join(w.client, m)
	w.shared(2, member)
	admin := kadm.NewClient(w.franz())
	advertised := func() int64 {
		offsets, err := admin.FetchOffsets(w.ctx, m.Group)
		w.ok(err)
		offset, _ := offsets.Lookup(m.Topics[0], 1)
		return offset.At
	}
	var g *Generation
	w.eventually("tools see the offset", func() bool { // Advertise gives up in silence on a slow broker.
		g = member.current.Load()
		if g == nil {
			return false
		}
		w.ok(g.Advertise(map[Partition]int64{{m.Topics[0], 1}: 42}))
		return advertised() == 42
	})
	groups, err := admin.DescribeGroups(w.ctx, m.Group)
	w.ok(err)
	if assigned := groups.AssignedPartitions(); !assigned.Lookup(m.Topics[0], 1) || !assigned.Lookup(m.Lead.Topic, 0) {
		t.Fatalf("tools see the assignment %v", assigned)
	}

	member.leave()
	w.ok(g.Advertise(map[Partition]int64{{m.Topics[0], 1}: 7}))
	if got := advertised(); got != 42 {
		t.Fatalf("tools see offset %d, want 42", got)
	}
}

func TestJoinEndsWithTheOwnersError(t *testing.T) {
	w := newWorld(t)
	broken := errors.New("broken")
	fails(t, w.client.Join(w.ctx, w.membership(1), func(context.Context, *Generation) error { return broken }), broken)
}

func TestAssignRespectsWhatEachMemberLists(t *testing.T) {
	got := assign(map[string]offer{
		"old": {Rank: 1, Lead: "state", Partitions: map[string]int{"a": 3}},
		"new": {Rank: 2, Lead: "state", Partitions: map[string]int{"a": 4, "b": 2}},
	})
	want := map[string][]Partition{"old": {{"a", 0}, {"a", 1}, {"a", 2}}, "new": {{"b", 0}, {"b", 1}, {"a", 3}, {"state", 0}}}
	if !maps.EqualFunc(got, want, slices.Equal) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestAssignMovesNoMoreHeldPartitionsThanItMust(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 100 {
		counts, offers := map[string]int{"in": 1 + random.IntN(9), "rows": 1 + random.IntN(16)}, map[string]offer{}
		for generation := range int32(20) {
			if member := fmt.Sprint("m", random.IntN(6)); offers[member].Rank == 0 || len(offers) == 1 {
				offers[member] = offer{Rank: 1 + random.Int64N(9), Partitions: counts}
			} else {
				delete(offers, member)
			}
			shares, fair := assign(offers), counts["rows"]/len(offers)
			all, kept, couldKeep, odd := map[Partition]int{}, 0, 0, counts["rows"]%len(offers)
			for member, o := range offers {
				var rows []int
				for _, p := range shares[member] {
					all[p]++
					if p.Topic == "rows" {
						rows = append(rows, p.Index)
					}
					if p.Topic == "rows" && slices.Contains(o.Held["rows"], p.Index) {
						kept++
					}
				}
				couldKeep += min(len(o.Held["rows"]), fair)
				if len(o.Held["rows"]) > fair && odd > 0 {
					couldKeep, odd = couldKeep+1, odd-1
				}
				if uint(len(rows)-fair) > 1 || uint(len(shares[member])-(counts["in"]+counts["rows"])/len(offers)) > 1 {
					t.Fatalf("uneven: %v", shares)
				}
				o.Held, o.Generation = map[string][]int{"rows": rows}, generation
				offers[member] = o
			}
			if kept != couldKeep || len(all) != counts["in"]+counts["rows"] || slices.Max(slices.Collect(maps.Values(all))) != 1 {
				t.Fatalf("%d partitions stayed, of %d that could: %v", kept, couldKeep, shares)
			}
		}
	}
}

func TestAMemberThatMissedAGenerationHoldsNothingThatMoved(t *testing.T) {
	rows := map[string]int{"rows": 2}
	got := assign(map[string]offer{
		"away":   {Rank: 1, Partitions: rows, Held: map[string][]int{"rows": {0, 1, 7}}, Generation: 1},
		"stayed": {Rank: 2, Partitions: rows, Held: map[string][]int{"rows": {0}}, Generation: 2},
	})
	if want := (map[string][]Partition{"stayed": {{"rows", 0}}, "away": {{"rows", 1}}}); !maps.EqualFunc(got, want, slices.Equal) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestStickyPartitionsStayAsMembersComeAndGo(t *testing.T) {
	w := newWorld(t)
	m := w.membership(6)
	m.Sticky = m.Topics[0]
	var members []*joined
	await := func() (shares [][]Partition) {
		w.eventually("the members share the partitions", func() bool {
			shares = nil
			for _, j := range members {
				if g := j.current.Load(); g != nil && len(g.Partitions) == 6/len(members) {
					shares = append(shares, g.Partitions)
				}
			}
			return len(shares) == len(members)
		})
		return shares
	}
	wantWithin := func(some, all []Partition) {
		if slices.ContainsFunc(some, func(p Partition) bool { return !slices.Contains(all, p) }) {
			t.Errorf("%v are not all among %v", some, all)
		}
	}
	members = append(members, w.join(w.client, m), w.join(w.client, m))
	two := await()
	members = append(members, w.join(w.client, m))
	three := await()
	members[0].leave()
	members = members[1:]
	for i, share := range await() {
		wantWithin(three[i], two[i])
		wantWithin(three[i+1], share)
	}
}

// Whether the embedded broker lost track of such a member was a matter of chance, so there are several tries.
func TestAMemberThatDiesWhileJoiningExpires(t *testing.T) {
	t.Parallel()
	if kafkatest.External() {
		t.Skip("talks to the embedded broker, which is every group's coordinator")
	}
	w := worldOn(t, kafkatest.Brokers(t))
	var groups [][]*joined
	for range 12 {
		m := w.membership(2)
		m.SessionTimeout = time.Second
		// A silent member holds up the rebalance, so that the second is dead before its answer comes.
		w.joinAndDie(m, true)
		w.joinAndDie(m, false)
		groups = append(groups, []*joined{w.join(w.client, m)})
	}
	for _, members := range groups {
		w.shared(2, members...)
	}
}

func (w *world) joinAndDie(m Membership, answered bool) {
	conn, err := net.Dial("tcp", w.brokers[0])
	w.ok(err)
	defer conn.Close()
	subscription, err := (&member{Membership: m, counts: map[string]int{m.Topics[0]: 2}}).subscription()
	w.ok(err)
	const withoutMemberID = 3 // the last version that joins in one request
	_, err = conn.Write(formatter.AppendRequest(nil, &kmsg.JoinGroupRequest{
		Version: withoutMemberID, Group: m.Group, SessionTimeoutMillis: milliseconds(m.SessionTimeout), RebalanceTimeoutMillis: milliseconds(2 * m.SessionTimeout),
		ProtocolType: groupProtocolType, Protocols: []kmsg.JoinGroupRequestProtocol{{Name: groupProtocol, Metadata: subscription}},
	}, 0))
	w.ok(err)
	if answered {
		_, err = readFrame(conn, nil, func() {})
		w.ok(err)
	}
}
