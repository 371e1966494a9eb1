package parquet

// cursor moves through the entries of one column, for one goroutine.
type cursor struct {
	position
	column  int
	defined uint8 // the level of a value
	chunk   *columnChunk
}

// position is an entry. Past the end of a page it stands for the first of the next one.
type position struct {
	page         *page
	entry, value int
}

// seek moves to the start of a row. Unless it must, it does not wait while another goroutine decodes the column.
func (c *cursor) seek(chunk *columnChunk, row int64, must bool, s *scratch) (done bool, err error) {
	if p := c.page; chunk != c.chunk || p == nil || row < p.firstRow || row >= p.firstRow+int64(p.rows) {
		if must {
			chunk.mutex.Lock()
		} else if !chunk.mutex.TryLock() {
			return false, nil
		}
		defer chunk.mutex.Unlock()
		c.chunk = chunk
		c.page, err = chunk.pageWithRow(row, s)
		if err != nil {
			return false, err
		}
	}
	p, within := c.page, int(row-c.page.firstRow)
	from := p.marks[within/markRows]
	c.entry = within
	if p.repetitions != nil {
		c.entry = int(from.entry)
		for rows := within % markRows; rows > 0; {
			c.entry++
			if p.repetitions[c.entry] == 0 {
				rows--
			}
		}
	}
	c.value = int(from.value) + p.valuesBetween(int(from.entry), c.entry, c.defined)
	return true, nil
}

// turnPage follows the last entry of a page. At the end of the column it moves to an entry that is null all the way up.
func (c *cursor) turnPage(s *scratch) error {
	if c.page == pastTheEnd {
		return damaged("the column `%s` has too few rows", c.chunk.leaf.path())
	}
	c.chunk.mutex.Lock()
	defer c.chunk.mutex.Unlock()
	next, err := c.chunk.page(c.page.index+1, s)
	if next == nil {
		next = pastTheEnd
	}
	c.position = position{page: next}
	return err
}

var pastTheEnd = &page{entries: 1, definitions: []uint8{0}, values: &values{}}

func (c *cursor) definition() uint8 {
	if c.page.definitions == nil {
		return c.defined
	}
	return c.page.definitions[c.entry]
}

// index returns the place in the page's values of the entry, which is a value.
func (c *cursor) index() int {
	if c.page.indices == nil {
		return c.value
	}
	return int(c.page.indices[c.value])
}

// advance moves to the next entry whose repetition level is at most the given one, and reports whether it is that one:
// whether the list of that level goes on.
func (c *cursor) advance(level uint8, s *scratch) (more bool, err error) {
	for {
		if c.definition() == c.defined {
			c.value++
		}
		c.entry++
		if c.entry == c.page.entries {
			if err := c.turnPage(s); err != nil {
				return false, err
			}
		}
		if c.page.repetitions == nil {
			return false, nil
		}
		if found := c.page.repetitions[c.entry]; found <= level {
			return found == level, nil
		}
	}
}
