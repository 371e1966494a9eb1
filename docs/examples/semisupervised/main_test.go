package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestUnlabelledRowsHelp(t *testing.T) {
	random, file := rand.New(rand.NewPCG(1, 1)), "a,b,c,d,e,f,class\n"
	for i := range 400 {
		for range 6 {
			file += fmt.Sprint(1.5*float64(i%2)+random.NormFloat64(), ",")
		}
		file += fmt.Sprintln(i % 2)
	}
	table, err := read(strings.NewReader(file), 0)
	if err != nil {
		t.Fatal(err)
	}
	if plain, semantic, err := table.compare(1, 2); err != nil || len(table.classes) != 2 || semantic < plain+0.01 {
		t.Errorf("accuracy %v without the loss and %v with it, %v", plain, semantic, err)
	}
}
