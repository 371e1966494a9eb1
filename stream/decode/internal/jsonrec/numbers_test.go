package jsonrec

import (
	"math/rand/v2"
	"regexp"
	"strconv"
	"testing"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

func TestNumberKernelsAgreeWithTheGrammar(t *testing.T) {
	type kernel func(*route.Run, *column.Selection, *[route.RunRecords]float64)
	type given struct {
		read    kernel
		number  string
		longest int
	}
	const integer, fraction = `(?:0|[1-9][0-9]*)`, `(?:\.[0-9]+)?`
	portable := func(fractions bool) kernel {
		return func(run *route.Run, some *column.Selection, numbers *[route.RunRecords]float64) {
			smallNumbersPortable(run, some, fractions, numbers)
		}
	}
	kernels := map[string]given{
		"portable":         {portable(false), "-?" + integer, 7},
		"portable decimal": {portable(true), "-?" + integer + fraction, 7},
		"short": {func(run *route.Run, some *column.Selection, numbers *[route.RunRecords]float64) {
			(&Numbers{usual: decimal}).Read(run, some, true, numbers)
		}, `-?(?:0|[1-9][0-9]{0,14}|(?:0|[1-9][0-9]{0,7})\.[0-9]{1,7})`, 17},
	}
	vector := func(read func([]byte, []uint32, *[4]uint64, *[256]float64)) kernel {
		return func(run *route.Run, some *column.Selection, numbers *[route.RunRecords]float64) {
			read(run.Data, run.At, (*[4]uint64)(some), numbers)
		}
	}
	if bitmap.HasAVX2 {
		kernels["small"] = given{vector(smallIntegersAVX2), "-?" + integer, 7}
		kernels["decimal"] = given{vector(smallDecimalsAVX2), "-?" + integer + fraction, 7}
		kernels["long"] = given{vector(longIntegersAVX2), integer, 15}
	}
	for name, k := range kernels {
		t.Run(name, func(t *testing.T) {
			grammar, random := regexp.MustCompile("^("+k.number+")[^0-9.eE]"), rand.New(rand.NewPCG(1, 1))
			for range 400 {
				data := randomText(random, "0192837465,.-eE} /:\x00\xb1", 2000)
				run, starts, tried := randomRun(random, data, 1)
				kept, numbers := tried, [route.RunRecords]float64{}
				k.read(run, &kept, &numbers)
				expectPassed(t, run, starts, tried, kept, func(i int) int {
					if match := grammar.FindSubmatch(data[starts[i]:]); match != nil && len(match[1]) <= k.longest {
						return len(match[1])
					}
					return 0
				})
				for i, start := range starts {
					if want, _ := strconv.ParseFloat(string(data[start:run.At[i]]), 64); numbers[i] != want {
						t.Fatalf("%q is read as %v", data[start:run.At[i]], numbers[i])
					}
				}
			}
		})
	}
}
