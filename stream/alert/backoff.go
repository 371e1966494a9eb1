package alert

import (
	"context"
	"math/rand/v2"
	"time"
)

const (
	shortestPause = 100 * time.Millisecond
	longestPause  = 30 * time.Second
)

// retry repeats an attempt, ever more slowly, and reports whether it succeeded before the context ended.
func retry(ctx context.Context, attempt func() bool) bool {
	for pause := shortestPause; !attempt(); pause = min(2*pause, longestPause) {
		select {
		case <-time.After(pause/2 + rand.N(pause/2)):
		case <-ctx.Done():
			return false
		}
	}
	return true
}
