package jsonrec

import (
	"encoding/binary"
	"math/rand/v2"
	"regexp"
	"strconv"
	"testing"

	"pacstream/engine/bitmap"
)

func TestIntegerKernelsAgreeWithTheGrammar(t *testing.T) {
	const alphabet = "00112345678999--.eE,} /:\x00\xb1"
	integer := regexp.MustCompile(`^(-?(?:0|[1-9][0-9]*))[^0-9.eE]`)
	random, words := rand.New(rand.NewPCG(1, 1)), make([]uint64, 20_000)
	for i := range words {
		for range 8 {
			words[i] = words[i]<<8 | uint64(alphabet[random.IntN(len(alphabet)-random.IntN(2)*12)])
		}
	}
	for name, kernel := range map[string]func([]uint64, []uint64, []float64){"chosen": readIntegers, "portable": integersPortable} {
		sizes, numbers := make([]uint64, len(words)), make([]float64, len(words))
		kernel(words, sizes, numbers)
		for i, word := range words {
			text, want := binary.LittleEndian.AppendUint64(nil, word), ""
			if match := integer.FindSubmatch(text); match != nil {
				want = string(match[1])
			}
			if number, _ := strconv.Atoi(want); int(sizes[i]) != len(want) || want != "" && numbers[i] != float64(number) {
				t.Fatalf("%s reads %v from %d bytes of %q", name, numbers[i], sizes[i], text)
			}
		}
	}
}

func TestTheDecimalKernelAgreesWithTheGrammar(t *testing.T) {
	if !bitmap.HasAVX2 {
		t.Skip("this processor has no such kernel")
	}
	const alphabet = "00112345678999..--.eE,} /:\x00\xb1"
	decimal := regexp.MustCompile(`^(-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?)[^0-9.eE]`)
	random, words := rand.New(rand.NewPCG(1, 1)), make([]uint64, 40_000)
	for i := range words {
		for range 8 {
			words[i] = words[i]<<8 | uint64(alphabet[random.IntN(len(alphabet)-random.IntN(2)*12)])
		}
	}
	sizes, numbers := make([]uint64, len(words)), make([]float64, len(words))
	readDecimals(words, sizes, numbers)
	for i, word := range words {
		text, want := binary.LittleEndian.AppendUint64(nil, word), ""
		if match := decimal.FindSubmatch(text); match != nil {
			want = string(match[1])
		}
		if number, _ := strconv.ParseFloat(want, 64); int(sizes[i]) != len(want) || want != "" && numbers[i] != number {
			t.Fatalf("%v is read from %d bytes of %q", numbers[i], sizes[i], text)
		}
	}
}
