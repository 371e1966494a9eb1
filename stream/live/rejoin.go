package live

import (
	"context"
	"os"

	"pacstream/operators/cause"
	"pacstream/stream/offline"
)

// rejoin runs the join of some incidents again, aside, from the start of their windows. Unlike a rule about one record it
// cannot do with a part of that, so it may return offline.ErrTooLong.
func (s *setup) rejoin(ctx context.Context, inquiry *cause.Inquiry) error {
	for i, source := range s.monitor.Related.Sources {
		if !source.Static() || !inquiry.Join.Reads(i) {
			continue
		}
		info, err := os.Stat(source.Rules.Input.File)
		if err == nil && info.Size() > rereadBytes {
			err = offline.ErrTooLong
		}
		if err != nil {
			return err
		}
	}
	history, err := offline.BoundedHistory(ctx, s.client, s.monitor.Rules, inquiry.Start(s.monitor.Related), rereadRecords)
	if err != nil {
		return err
	}
	return offline.Inquire(ctx, history, s.monitor, inquiry)
}
