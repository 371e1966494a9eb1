package lang

import (
	"math/big"
	"regexp"
	"strings"
	"time"
)

// UnitNames lists the units of a duration, for messages.
const UnitNames = "ns, us, ms, s, m, h, d or w"

// units are largest first.
var units = []struct {
	name   string
	length time.Duration
}{
	{"w", 7 * 24 * time.Hour}, {"d", 24 * time.Hour}, {"h", time.Hour}, {"m", time.Minute}, {"s", time.Second},
	{"ms", time.Millisecond}, {"us", time.Microsecond}, {"µs", time.Microsecond}, {"ns", time.Nanosecond},
}

// Unit returns the length of the unit with the given name, or 0 if there is none.
func Unit(name string) time.Duration {
	for _, unit := range units {
		if unit.name == name {
			return unit.length
		}
	}
	return 0
}

func inMicroseconds(length time.Duration) *big.Rat {
	return big.NewRat(int64(length), int64(time.Microsecond))
}

const longestDuration = 64 // characters

var durationPart = regexp.MustCompile(`^(\d*\.?\d+) *([a-zµ]+) *`)

// Microseconds reads a duration such as 90s, 1.5h or 1h 30m exactly, and returns nil for anything else.
func Microseconds(text string) *big.Rat {
	if text == "" || len(text) > longestDuration {
		return nil
	}
	total := new(big.Rat)
	for text != "" {
		part := durationPart.FindStringSubmatch(text)
		if part == nil || Unit(part[2]) == 0 {
			return nil
		}
		count, _ := new(big.Rat).SetString(part[1])
		total.Add(total, count.Mul(count, inMicroseconds(Unit(part[2]))))
		text = text[len(part[0]):]
	}
	return total
}

// parseDuration reads a constant, which may be negative, and returns nil if it is no duration.
func parseDuration(text string, at place) *Expr {
	unsigned, negative := strings.CutPrefix(text, "-")
	micros := Microseconds(unsigned)
	if micros == nil || len(formatDuration(micros)) > longestDuration { // what is printed must parse again
		return nil
	}
	if negative {
		micros.Neg(micros)
	}
	return &Expr{Op: Duration, Value: micros, at: at}
}

func formatDuration(micros *big.Rat) string {
	if micros.Sign() == 0 {
		return "0s"
	}
	for _, unit := range units[1:] { // people think of 7d, not 1w
		if count := new(big.Rat).Quo(micros, inMicroseconds(unit.length)); count.IsInt() {
			return Decimal(count) + unit.name
		}
	}
	return Decimal(micros) + "us"
}
