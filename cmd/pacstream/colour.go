package main

import (
	"os"
	"runtime"
	"sync"

	"golang.org/x/term"

	"pacstream/schemas"
)

// colour is an ANSI code. All have the same length, so a column stays aligned if each of its cells is painted.
type colour string

const plain, red, green, yellow colour = "39", "31", "32", "33"

var colourful = sync.OnceValue(func() bool {
	// Of Windows' consoles, only Windows Terminal is sure to read the codes.
	capable := os.Getenv("TERM") != "dumb" && (runtime.GOOS != "windows" || os.Getenv("WT_SESSION") != "")
	return capable && os.Getenv("NO_COLOR") == "" && term.IsTerminal(int(os.Stdout.Fd()))
})

// paint colours text that is bound for standard output, if that is a terminal.
func (c colour) paint(text string) string {
	if !colourful() {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

func colourOf(state schemas.State) colour {
	switch state {
	case schemas.Holds:
		return green
	case schemas.Violated:
		return red
	case schemas.CannotTell, schemas.NoData:
		return yellow
	}
	return plain
}
