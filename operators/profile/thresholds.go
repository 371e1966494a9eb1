package profile

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// The quantiles near which thresholds are sought, most useful first.
var quantiles = []float64{0.5, 0.9, 0.25, 0.75, 0.1}

// fineQuantiles come between and beyond those.
var fineQuantiles = []float64{0.6, 0.4, 0.825, 0.175, 0.95, 0.05, 0.675, 0.325, 0.55, 0.45, 0.975, 0.025, 0.865, 0.135, 0.79, 0.21, 0.925, 0.075}

// thresholds returns a round number near each quantile.
func (s *Summary) thresholds(f *field, fine bool) (chosen []float64) {
	counts := s.histogram(f)
	var total int64
	atMost := map[float64]int64{}
	bounds := slices.Sorted(maps.Keys(counts))
	for i, bound := range bounds {
		total += counts[bound]
		atMost[bound] = total
		// A rounder number in the gap above splits the records in the same way.
		if rounder := roundUp(bound, 1); i+1 < len(bounds) && rounder < bounds[i+1] {
			delete(atMost, bound)
			atMost[rounder] = total
		}
	}
	candidates := slices.DeleteFunc(slices.Sorted(maps.Keys(atMost)), func(bound float64) bool { return !splits(atMost[bound], total) })
	position := func(bound float64) float64 { return logit(float64(atMost[bound]) / float64(total)) }
	for i, quantile := range slices.Concat(quantiles, fineQuantiles) {
		if len(candidates) == 0 || i == len(quantiles) && !fine {
			break
		}
		scale := 1.0
		if i >= len(quantiles) {
			scale = 0.25
		}
		cost := func(bound float64) float64 {
			return math.Abs(position(bound)-logit(quantile)) + scale*awkwardness(bound)
		}
		best := candidates[0]
		for _, bound := range candidates {
			if cost(bound) < cost(best) {
				best = bound
			}
		}
		const apart = 0.3
		if !slices.ContainsFunc(chosen, func(other float64) bool { return math.Abs(position(other)-position(best)) < scale*apart }) {
			chosen = append(chosen, best)
		}
	}
	return chosen
}

// histogram is exact for a field whose values are nearly all frequent, such as a year, and else has two digits.
func (s *Summary) histogram(f *field) map[float64]int64 {
	exact := map[float64]int64{}
	var covered int64
	for _, v := range s.frequentValues(f) {
		if number, ok := parseNumber(strings.TrimSpace(v.text)); ok {
			exact[number+0] += v.count
			covered += v.count
		}
	}
	if float64(covered) >= purity*float64(f.numbers) && len(exact) > len(f.buckets) {
		return exact
	}
	return f.buckets
}

func logit(share float64) float64 { return math.Log(share / (1 - share)) }

// awkwardness is how far from a quantile, in logits, it is worth going to avoid a number.
func awkwardness(number float64) float64 {
	digits, _, _ := strings.Cut(strconv.FormatFloat(math.Abs(number), 'e', -1, 64), "e")
	switch {
	case digits == "0":
		return -0.4
	case digits == "1" || digits == "5":
		return 0
	case len(digits) == 1:
		return 0.1
	case len(digits) == len("1.5") && digits[2] == '5':
		return 0.2
	}
	return 0.45
}

func formatNumber(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }
