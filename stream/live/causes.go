package live

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"pacstream/engine/lists"
	"pacstream/operators"
	"pacstream/operators/cause"
	"pacstream/operators/monitor"
	"pacstream/operators/validity"
	"pacstream/operators/verdict"
	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/kafka"
	"pacstream/stream/offline"
	"pacstream/stream/worker"
)

const (
	// One reading of the input serves this many incidents. Others wait for the next.
	incidentsAtOnce = 32
	// Their first samples share the room of a full one, within these bounds. Later ones are laterGrowth times as large.
	leastFirstRoom, mostFirstRoom, laterGrowth = 2048, cause.MostRoom / laterGrowth, 4
	// An incident is looked at again while records fail, after pauses that triple. Early on it may have too few.
	firstLookPause, longestLookPause = 3 * time.Second, time.Hour
	// After a round the decider rests for as long as that took, and for longer if it failed.
	longestRest, restAfterFailure = 5 * time.Second, 30 * time.Second
	longestRound                  = time.Minute
	// Open incidents are listed no more often than this, nor for more than a small part of the time.
	listingPause, workPerListing = 250 * time.Millisecond, 50
)

// inquiries is the decider's search for the causes of its incidents. All that must outlast it is in their state.
type inquiries struct {
	running bool
	due     time.Time
}

// tendCauses starts a round for the incidents that are due, on another goroutine. It returns when to call it again.
func (d *decider) tendCauses(ctx context.Context) time.Time {
	now := time.Now()
	switch {
	case d.inquiries.running || !d.caughtUp(): // The latest input says nothing of an incident in its history.
		return now.Add(time.Hour)
	case now.Before(d.inquiries.due):
		return d.inquiries.due
	}
	incidents, next := dueIncidents(d.operators.OpenIncidents(), now)
	d.inquiries.due = now.Add(max(listingPause, workPerListing*time.Since(now)))
	if len(incidents) == 0 {
		return next
	}
	d.inquiries.running = true
	d.goroutines.Go(func() error {
		causes, err := d.inquire(ctx, d.inputs, incidents)
		select {
		case d.finished <- func() { d.takeCauses(ctx, incidents, causes, now, err) }:
		case <-ctx.Done():
		}
		return nil
	})
	return next
}

// dueIncidents picks those for one round, and says when the next of the others is due. First looks come first, and
// rules take turns.
func dueIncidents(open []verdict.OpenIncident, now time.Time) (due []verdict.OpenIncident, next time.Time) {
	next = now.Add(time.Hour)
	for _, incident := range open {
		pause := firstLookPause
		for look := int64(1); look < incident.Looks && pause < longestLookPause; look++ {
			pause *= 3
		}
		switch at := incident.LookedAt.Add(min(pause, longestLookPause)); {
		case !incident.Changed:
		case at.After(now):
			next = earlier(next, at)
		default:
			due = append(due, incident)
		}
	}
	slices.SortFunc(due, func(a, b verdict.OpenIncident) int {
		return cmp.Or(cmp.Compare(a.Looks, b.Looks), a.Since.Compare(b.Since), cmp.Compare(a.ID, b.ID))
	})
	turns, ofRule := make(map[string]int, len(due)), map[*spec.Rule]int{}
	for _, incident := range due {
		turns[incident.ID] = ofRule[incident.Rule]
		ofRule[incident.Rule]++
	}
	slices.SortStableFunc(due, func(a, b verdict.OpenIncident) int {
		return cmp.Or(cmp.Compare(a.Looks, b.Looks), turns[a.ID]-turns[b.ID])
	})
	return lists.First(due, incidentsAtOnce), next
}

func (d *decider) takeCauses(ctx context.Context, incidents []verdict.OpenIncident, causes []*schemas.Cause, began time.Time, err error) {
	now := time.Now()
	if err != nil {
		slog.WarnContext(ctx, "cannot look for the causes of incidents; trying again later", "error", err)
		d.inquiries = inquiries{due: now.Add(restAfterFailure)}
		return
	}
	for i, incident := range incidents {
		d.operators.Looked(incident, causes[i], now)
	}
	d.inquiries, d.mustStore = inquiries{due: now.Add(min(max(now.Sub(began), listingPause), longestRest))}, true
}

// inquire reads the input again, and returns a cause for each incident. It touches nothing that the decider changes.
// A process runs one at a time.
func (s *setup) inquire(ctx context.Context, inputs []kafka.Partition, incidents []verdict.OpenIncident) (causes []*schemas.Cause, err error) {
	defer worker.Recover(&err)
	select {
	case s.host.inquiring <- struct{}{}:
		defer func() { <-s.host.inquiring }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, longestRound)
	defer cancel()
	causes = make([]*schemas.Cause, len(incidents))
	joinOf := func(i int) *validity.Joined { return s.monitor.Validity.JoinOf(incidents[i].Rule.Name.Value) }
	for first := range incidents {
		if causes[first] != nil {
			continue
		}
		var alike []verdict.OpenIncident
		var places []int
		for i := first; i < len(incidents); i++ {
			if joinOf(i) == joinOf(first) {
				alike, places = append(alike, incidents[i]), append(places, i)
			}
		}
		found, err := s.look(ctx, inputs, alike)
		if err != nil {
			return nil, err
		}
		for i, place := range places {
			causes[place] = found[i]
		}
	}
	return causes, nil
}

// look is inquire for incidents whose rules have the same join, or none.
func (s *setup) look(ctx context.Context, inputs []kafka.Partition, incidents []verdict.OpenIncident) (causes []*schemas.Cause, err error) {
	m, subjects := s.monitor, make([]cause.Subject, len(incidents))
	for i, incident := range incidents {
		subjects[i] = cause.Subject{Rule: incident.Rule.Name.Value, Group: incident.Group, From: cause.Since(incident.Rule, m.Rules.Tick, &incident.Incident)}
		subjects[i].Room = min(max(cause.MostRoom/len(incidents), leastFirstRoom), mostFirstRoom)
		if incident.Looks > 0 {
			subjects[i].Room *= laterGrowth
		}
	}
	inquiry, err := cause.New(m.Background, m.Validity, subjects, cause.Options{Topics: true, Public: true})
	if err == nil {
		err = s.sample(ctx, inputs, inquiry)
	}
	unsound, isUnsound := errors.AsType[*cause.UnsoundError](err)
	for i, incident := range incidents {
		switch {
		case isUnsound:
			causes = append(causes, cause.Unsearched(incident.Rule.Confidence, unsound.Reason))
		case errors.Is(err, offline.ErrTooLong):
			causes = append(causes, cause.Unsearched(incident.Rule.Confidence, "the rule's windows hold more than a monitor reads again. Run: "+subjects[i].Command()))
		case err != nil || ctx.Err() != nil:
			return nil, cmp.Or(err, ctx.Err())
		default:
			causes = append(causes, inquiry.ExplainAgain(i, incident.Looks))
		}
	}
	return causes, nil
}

// sample makes both passes of an inquiry.
func (s *setup) sample(ctx context.Context, inputs []kafka.Partition, inquiry *cause.Inquiry) error {
	if inquiry.Join != nil {
		return s.rejoin(ctx, inquiry)
	}
	if err := s.reread(ctx, inputs, inquiry.Start(nil), monitor.Only(s.monitor, inquiry)); err != nil {
		return err
	}
	return inquiry.Read(func(sample operators.Selection) error {
		return offline.SelectFromTopics(ctx, s.client, s.format, sample)
	})
}
