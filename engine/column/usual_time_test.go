package column

import (
	"math/rand/v2"
	"testing"
	"time"
	"unicode/utf8"
)

func TestTheUsualTimesReadAsAnyOther(t *testing.T) {
	const alphabet = "00112233456789:-+.TZ z/\xb1"
	layouts := []string{time.DateOnly, time.DateTime, time.RFC3339, time.RFC3339Nano, "2006-01-02T15:04:05.000", "2006-01-02T15:04:05.00000000077Z07:00"}
	random, taken := rand.New(rand.NewPCG(1, 1)), 0
	const tries = 100_000
	for range tries {
		zone := time.FixedZone("", random.IntN(2)*(random.IntN(120)-60)*15*60)
		text := time.Unix(minSeconds+random.Int64N(maxSeconds-minSeconds), random.Int64N(1e9)).In(zone).AppendFormat(nil, layouts[random.IntN(len(layouts))])
		switch random.IntN(4) {
		case 0:
			text = text[:random.IntN(len(text))]
		case 1:
			text[random.IntN(len(text))] = alphabet[random.IntN(len(alphabet))]
		}
		seconds, nanos, ok := parseUsual(text)
		if !ok {
			continue
		}
		taken++
		if want, valid, _ := parseTime(text); !valid || !want.Equal(time.Unix(seconds, nanos)) {
			t.Fatalf("%q is read as %v, and the long way as %v, %t", text, time.Unix(seconds, nanos).UTC(), want, valid)
		}
	}
	if taken < tries/2 {
		t.Errorf("only %d of %d took the short way", taken, tries)
	}
}

func TestCharactersAgreeWithRuneCount(t *testing.T) {
	pieces := []string{"a", "plain text ", "é", "あ", "🎁", "\xe3\x81", "\x81", "\xff"}
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		var text []byte
		for range random.IntN(12) {
			text = append(text, pieces[random.IntN(len(pieces))]...)
		}
		if got, want := Characters(text), utf8.RuneCount(text); got != want {
			t.Fatalf("%q has %d characters, not %d", text, want, got)
		}
	}
}
