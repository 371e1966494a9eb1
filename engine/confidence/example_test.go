package confidence_test

import (
	"fmt"

	"pacstream/engine/confidence"
)

// Of 10,000 records, 62 are refuted and 1,465 more are unknown. Is the rule true of 80%, at 99.9% confidence?
func ExampleTest_Look() {
	const epsilon, delta = 0.2, 0.001
	evidence := confidence.Evidence{
		Refuted:  confidence.Sample{N: 10_000, K: 62},
		Unproved: confidence.Sample{N: 10_000, K: 62 + 1465},
	}
	low, high := evidence.Validity(delta / 4)
	fmt.Printf("holds: %v, validity %.2f to %.3f\n", confidence.NewTest(epsilon).Look(evidence, delta/4) == confidence.Holds, low, high)
	// Output: holds: true, validity 0.83 to 0.997
}
