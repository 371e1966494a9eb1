package reason

import (
	"encoding/binary"
	"iter"
	"maps"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2/simplelru"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
)

// cacheSize is the number of restrictions for which the result of a search is kept.
const cacheSize = 4096

func newCache[V any]() *lru.LRU[string, V] {
	cache, _ := lru.NewLRU[string, V](cacheSize, nil) // fails only for a size below 1
	return cache
}

// restriction appends what a row shows of some variables, which is all that a search over them depends on.
func (j *Judge) restriction(key []byte, variables []int, row int) []byte {
	for _, v := range variables {
		key = binary.AppendVarint(key, int64(j.atoms.Class(j.program.table.Variables[v], row)))
	}
	return key
}

// classes gives the class of each variable in a row.
func (j *Judge) classes(row int) func(variable int) int {
	return func(variable int) int { return j.atoms.Class(j.program.table.Variables[variable], row) }
}

// blame finds the lines that contradicting rows break.
type blame struct {
	alone       *runner
	tasks       []*task // for the lines that arithmetic can break on their own
	unexplained bitmap.Bitmap

	encoding  *encoding
	variables []int
	solver    *solver
	together  *lru.LRU[string, []int]
}

func (j *Judge) newBlame() *blame {
	p := j.program
	e := newEncoding(p.formulas, p.knowledge.components, false)
	b := &blame{
		alone: p.linePlan().newRunner(j.atoms), unexplained: bitmap.New(column.MaxRows),
		encoding: e, variables: slices.Sorted(maps.Keys(e.cuts)), solver: e.newSolver(), together: newCache[[]int](),
	}
	for line, q := range p.linePlan().questions {
		if q.linear != nil {
			b.tasks = append(b.tasks, j.refiner.newTask(q.linear, b.alone.out[line:line+1]))
		}
	}
	return b
}

// Broken yields, for the last batch, indexes into Lines with the rows that break that line on its own. A row that
// breaks no single line is charged to a few lines that it breaks together.
func (j *Judge) Broken() iter.Seq2[int, bitmap.Bitmap] {
	return func(yield func(int, bitmap.Bitmap) bool) {
		if !j.contradicted {
			return
		}
		for line, rows := range j.brokenLines() {
			if rows.Any(0, j.rows) && !yield(line, rows) {
				return
			}
		}
	}
}

func (j *Judge) brokenLines() []bitmap.Bitmap {
	if j.blame == nil {
		j.blame = j.newBlame()
	}
	b := j.blame
	b.alone.run(j.rows)
	for _, t := range b.tasks {
		copy(t.open, j.contradictions)
		t.run()
	}
	copy(b.unexplained, j.contradictions)
	for _, rows := range b.alone.out {
		for w, contradicts := range j.contradictions[:bitmap.Words(j.rows)] {
			rows[w] = contradicts &^ rows[w]
			b.unexplained[w] &^= rows[w]
		}
	}
	var key []byte
	for row := range b.unexplained.Ones(0, j.rows) {
		key = j.restriction(key[:0], b.variables, row)
		lines, ok := b.together.Get(string(key))
		if !ok {
			lines = b.solver.solve(b.encoding.observe(j.classes(row), nil), everyLine).origins
			b.together.Add(string(key), lines)
		}
		for _, line := range lines {
			b.alone.out[line].Set(row)
			b.unexplained.Clear(row)
		}
	}
	if j.refiner != nil && b.unexplained.Any(0, j.rows) {
		(&conflicts{j.refiner, b.alone.out, b.unexplained}).charge()
	}
	return b.alone.out
}
