// Package spelling finds the name that a user probably meant.
package spelling

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known name closest to the one typed, or false if none is close enough to be a typo.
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

// Advice asks whether the nearest known name was meant, which it prints by the verb. If there is none, it returns otherwise.
func Advice(typed string, known []string, verb, otherwise string) string {
	if nearest, ok := Nearest(typed, known); ok {
		return "did you mean " + fmt.Sprintf(verb, nearest) + "?"
	}
	return otherwise
}

// OneTypo reports whether two names differ only in case, or by one character that is added, changed or swapped with
// the next. A digit makes another name, as in x1 and x2, and so does changing the only letter.
func OneTypo(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	if len(b)-len(a) > utf8.UTFMax {
		return false
	}
	x, y := []rune(strings.ToLower(a)), []rune(strings.ToLower(b))
	shared := 0
	for ; len(x) > 0 && len(y) > 0 && x[0] == y[0]; shared++ {
		x, y = x[1:], y[1:]
	}
	for ; len(x) > 0 && len(y) > 0 && x[len(x)-1] == y[len(y)-1]; shared++ {
		x, y = x[:len(x)-1], y[:len(y)-1]
	}
	swapped := len(x) == 2 && len(y) == 2 && x[0] == y[1] && x[1] == y[0]
	return (swapped || shared > 0 && len(x) <= 1 && len(y) <= 1) && !strings.ContainsFunc(string(x)+string(y), unicode.IsDigit)
}
