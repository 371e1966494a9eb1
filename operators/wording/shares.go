package wording

import (
	"math"
	"strconv"

	"pacstream/schemas"
)

// Percent shows a share as it would be typed in a rules file.
func Percent(share float64) string {
	return strconv.FormatFloat(math.Round(share*1e14)/1e12, 'f', -1, 64) + "%"
}

// Bounds shows validity as percentages, rounded outwards, with enough digits to stay on the same side of the target.
func Bounds(v schemas.Validity, target float64) (low, high string) {
	return rounded(v.Low, math.Floor, target), rounded(v.High, math.Ceil, target)
}

// rate shows an observed share, which it never rounds to its limit, to nothing or to all.
func rate(share, limit float64) string { return rounded(share, math.Round, limit, 0, 1) }

func rounded(share float64, round func(float64) float64, limits ...float64) string {
	const precision = 1e12
	near := share
	for scale := 1e3; scale < precision; scale *= 10 {
		near = round(share*scale) / scale
		apart := true
		for _, limit := range limits {
			limit = math.Round(limit*precision) / precision // 1 − 99% is not quite 1%
			apart = apart && (near < limit) == (share < limit) && (near > limit) == (share > limit)
		}
		if apart {
			break
		}
	}
	return Percent(near)
}
