package clauses

import (
	"fmt"
	"strconv"
	"strings"

	"pacstream/engine/wire"
	"pacstream/operators"
)

// pageRecords is how many fill a page.
const pageRecords = 256

// pages holds records under several keys of a decider's state, so that a slow stream does not store them all with
// every commit.
type pages[Page any] struct {
	prefix   string // of the keys, before the number
	layout   func(*Page, *wire.Codec)
	unstored operators.Unstored
	held     map[int]*Page // numbered from 0
}

func newPages[Page any](prefix string, unstored operators.Unstored, layout func(*Page, *wire.Codec)) pages[Page] {
	return pages[Page]{prefix, layout, unstored, map[int]*Page{}}
}

// edit returns a page to add to, which may be new.
func (p *pages[Page]) edit(number int) *Page {
	if p.held[number] == nil {
		p.held[number] = new(Page)
	}
	page := p.held[number]
	p.unstored[p.prefix+strconv.Itoa(number)] = func(c *wire.Codec) { p.layout(page, c) }
	return page
}

func (p *pages[Page]) drop() {
	for number := range p.held {
		p.unstored[p.prefix+strconv.Itoa(number)] = nil
	}
	clear(p.held)
}

func (p *pages[Page]) restore(key string, value []byte) error {
	number, err := strconv.Atoi(strings.TrimPrefix(key, p.prefix))
	if err != nil {
		return fmt.Errorf("unknown key: %w", wire.ErrCorrupt)
	}
	delete(p.held, number)
	return wire.ReadIfAny(value, func(c *wire.Codec) {
		p.held[number] = new(Page)
		p.layout(p.held[number], c)
	})
}
