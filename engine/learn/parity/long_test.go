//go:build long

package parity

import (
	"fmt"
	"testing"

	"pacstream/engine/learn/learntest"
)

func TestLogisticLearns256Terms(t *testing.T) {
	for _, width := range []int{6, 8} {
		t.Run(fmt.Sprint(width), func(t *testing.T) {
			overall, unseen, _ := logistic(t, learntest.Random(learntest.Seeded(1), 256, width, 0), 40_000)
			if overall > 0.043 || unseen > 0.079 {
				t.Errorf("error %f, and %f on unseen inputs", overall, unseen)
			}
		})
	}
}
