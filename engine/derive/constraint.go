package derive

import (
	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/engine/lang"
)

// constraint asks a circuit whether some completion of its variables satisfies it, and whether some does not.
func (ev *Evaluator) constraint(e *lang.Expr) kernel {
	circuit := e.Function.Circuit.NewEvaluator()
	columns, canBeTrue, canBeFalse := []int{-1}, []bitmap.Bitmap{nil}, []bitmap.Bitmap{nil} // by variable, from 1
	for _, field := range e.Args {
		columns, canBeTrue, canBeFalse = append(columns, ev.Column(field)), append(canBeTrue, bitmap.New(column.MaxRows)), append(canBeFalse, bitmap.New(column.MaxRows))
	}
	roots := []bitmap.Bitmap{bitmap.New(column.MaxRows), bitmap.New(column.MaxRows)}
	outcome := judged{canBeTrue: roots[0], canBeFalse: roots[1]}
	return func(b *column.Batch, out *column.Column) {
		for v := 1; v < len(columns); v++ {
			c := &b.Columns[columns[v]]
			for w := range bitmap.Words(b.Len) {
				canBeTrue[v][w], canBeFalse[v][w] = c.True[w]|^c.Observed[w], ^(c.True[w] & c.Observed[w])
			}
		}
		circuit.Satisfiable(canBeTrue, canBeFalse, b.Len, roots)
		outcome.store(b, out)
	}
}
