package text

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"pacstream/engine/learn"
	"pacstream/engine/learn/learntest"
)

func randomString(random *rand.Rand, n int) *String {
	s := &String{Alphabet: []string{"ok", "timeout"}, Letters: make([]Letter, n)}
	for i := range s.Letters {
		s.Letters[i] = Letter(random.IntN(2))
	}
	return s
}

func draw(random *rand.Rand, s *String, count, arity int, label func(Tuple) bool) []learn.Example[Tuple] {
	examples := make([]learn.Example[Tuple], count)
	for i := range examples {
		for range arity {
			examples[i].Instance = append(examples[i].Instance, 1+random.IntN(len(s.Letters)))
		}
		examples[i].Label = label(examples[i].Instance)
	}
	return examples
}

func mustLearn(tb testing.TB, l learn.Learner[Tuple], examples []learn.Example[Tuple]) Rule {
	h, err := l.Learn(tb.Context(), examples)
	if err != nil {
		tb.Fatal(err)
	}
	return h.(Rule)
}

func TestFindsTheWindowAndSaysWhatIsLeftOpen(t *testing.T) {
	s := &String{Alphabet: []string{"ok", "time-out"}, Letters: slices.Repeat([]Letter{0, 1}, 1500)}
	var examples []learn.Example[Tuple]
	for x := 100; x < 3000; x += 100 {
		examples = append(examples, learn.Example[Tuple]{Instance: Tuple{x}, Label: x >= 1200 && x <= 1900}, learn.Example[Tuple]{Instance: Tuple{x + 1}})
	}
	rule := mustLearn(t, Existential{s, 3}, examples)
	if want := `"time-out"(x) and x >= 1200 and x <= 1900`; rule.String() != want {
		t.Errorf("got %s, want %s", rule, want)
	}
	for _, rule := range []Rule{rule, mustLearn(t, QuantifierFree{s, 3}, examples)} {
		var ranges []int
		for _, p := range rule.Parameters {
			ranges = append(ranges, p.Low, p.High)
		}
		if !slices.Equal(ranges, []int{1101, 1200, 1900, 1999}) {
			t.Errorf("%s has parameters %v", rule, rule.Parameters)
		}
	}
}

func TestQuantifierFreeAgreesWithBruteForce(t *testing.T) {
	const n = 14
	for seed := range 200 {
		random := learntest.Seeded(seed)
		s := randomString(random, n)
		examples := draw(random, s, 4+seed%20, 1+seed%2, func(Tuple) bool { return random.IntN(2) == 0 })
		q := QuantifierFree{s, seed % 3}
		least := len(examples)
		for set := range uint(1 << n) { // of positions anywhere in the string
			if bits.OnesCount(set) == q.Parameters {
				votes := map[string][2]int{}
				for _, e := range examples {
					x, y := e.Instance[0], e.Instance[len(e.Instance)-1]
					side := func(x int) [2]uint { return [2]uint{set & (1<<(x-1) - 1), set & (1<<x - 1)} }
					key := fmt.Sprint(s.At(x), s.At(y), x < y, x > y, side(x), side(y))
					vote := votes[key]
					vote[learn.Known(e.Label)-learn.No]++
					votes[key] = vote
				}
				errs := 0
				for _, vote := range votes {
					errs += min(vote[0], vote[1])
				}
				least = min(least, errs)
			}
		}
		if rule := mustLearn(t, q, examples); learn.Test(rule.Classify, examples).Wrong != least {
			t.Errorf("seed %d: %s scores %+v, but brute force errs %d times", seed, rule, learn.Test(rule.Classify, examples), least)
		}
	}
}

func TestExistentialAgreesWithBruteForce(t *testing.T) {
	const n = 11
	for seed := range 100 {
		random := learntest.Seeded(seed)
		s := randomString(random, n)
		examples := draw(random, s, 4+seed%30, 1, func(Tuple) bool { return random.IntN(2) == 0 })
		e := Existential{s, seed % 3}
		least := len(examples)
		for set := range 1 << n { // of the positions that are accepted
			var opened, inside [2]int
			for i, letter := range s.Letters {
				opened[letter] += set >> i & 1 &^ inside[letter]
				inside[letter] = set >> i & 1
			}
			if max(opened[0], opened[1]) <= e.Intervals {
				least = min(least, learn.Test(func(x Tuple) learn.Answer { return learn.Known(set>>(x[0]-1)&1 == 1) }, examples).Wrong)
			}
		}
		if rule := mustLearn(t, e, examples); learn.Test(rule.Classify, examples).Wrong != least {
			t.Errorf("seed %d: %s scores %+v, but brute force errs %d times", seed, rule, learn.Test(rule.Classify, examples), least)
		}
	}
}

func TestRefusesWhatNoLocalLearnerCanDo(t *testing.T) {
	random := learntest.Seeded(1)
	s := randomString(random, 10_000)
	pairs := draw(random, s, 1000, 2, func(Tuple) bool { return true })
	for _, l := range []learn.Learner[Tuple]{Existential{s, 1}, QuantifierFree{s, 3}} {
		if _, err := l.Learn(t.Context(), pairs); err == nil {
			t.Errorf("%T took on 1,000 pairs", l)
		}
	}
}

func BenchmarkLearn(b *testing.B) {
	for _, n := range []int{10_000, 10_000_000} {
		random := learntest.Seeded(1)
		s := randomString(random, n)
		examples := draw(random, s, 500, 1, func(x Tuple) bool { return s.At(x[0]) == 1 && x[0] > n/3 && x[0] < n/2 })
		for name, l := range map[string]learn.Learner[Tuple]{"existential": Existential{s, 2}, "quantifier-free": QuantifierFree{s, 2}} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				for b.Loop() {
					mustLearn(b, l, examples)
				}
			})
		}
	}
}
