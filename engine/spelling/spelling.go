// Package spelling finds the name that a user probably meant.
package spelling

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known name closest to the one typed, or false if none is close enough to be a slip.
func Nearest(typed string, known []string) (string, bool) {
	best, bestDistance := "", max(len(typed)/3, 2)+1
	for _, name := range known {
		distance := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(name))
		if distance < bestDistance && distance < len(typed) {
			best, bestDistance = name, distance
		}
	}
	return best, best != ""
}
