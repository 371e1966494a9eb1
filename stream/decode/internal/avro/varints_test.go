package avro

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

func TestVarintKernelsAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	alphabet := []byte{0, 0, 2, 2, 2, 1, 4, 6, 30, 32, 64, 0x7f, 0x80, 0x82, 0xff}
	observed := 0
	for range 2000 {
		data := make([]byte, random.IntN(300))
		for i := range data {
			data[i] = alphabet[random.IntN(len(alphabet))]
		}
		s, n := step{shortcut: shortcut(random.IntN(int(readString) + 1))}, random.IntN(route.RunRecords+1)
		if random.IntN(3) > 0 {
			s.start, s.tag, s.tagMask = 1, byte(2*random.IntN(2)), 0xff
		}
		to, places := route.Short{Masks: column.Lengths(random.Uint64() & random.Uint64())}, make([]uint32, n)
		if s.shortcut == readString && random.IntN(3) > 0 {
			to.Cells = new([route.RunRecords]column.Cell)
		}
		for i := range places {
			places[i] = random.Uint32N(uint32(len(data) + 10))
		}
		type cell struct {
			at     uint32
			state  column.State
			number float64
			text   column.Cell
		}
		read := func(kernel func(*varintForm, []byte, []uint32, []column.State, []float64, []column.Cell)) []cell {
			at, states, numbers, texts := slices.Clone(places), make([]column.State, n), make([]float64, n), make([]column.Cell, n)
			var form varintForm
			s.describe(&form, data, &to)
			wanted, cells := map[bool]int{true: n}, make([]cell, n)
			kernel(&form, data, at, states, numbers[:wanted[s.shortcut == readInteger]], texts[:wanted[to.Cells != nil]])
			for i := range cells {
				cells[i].at, cells[i].state = at[i], states[i]
				if states[i] == column.Observed {
					cells[i].number, cells[i].text = numbers[i], texts[i]
					observed++
				}
			}
			return cells
		}
		if got, want := read(readVarints), read(varintsPortable); !slices.Equal(got, want) {
			t.Fatalf("%+v on %q from %v:\n got %v\nwant %v", s, data, places, got, want)
		}
	}
	if observed < 10_000 {
		t.Errorf("only %d values were read", observed)
	}
}
