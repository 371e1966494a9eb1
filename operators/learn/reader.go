package learn

import (
	"cmp"
	"math"
	"slices"

	"pacstream/engine/column"
	"pacstream/engine/learn"
	"pacstream/engine/lists"
	"pacstream/engine/reason"
	"pacstream/operators"
	"pacstream/operators/verdict"
)

// reader turns the rows of a batch into labels and instances, for one worker.
type reader struct {
	*vocabulary
	domain   domain
	judge    *reason.Judge
	columns  []int // of the vocabulary's fields, which start with those of the instance
	numbers  []int // the columns of a point
	outcomes []reason.Outcome
	scratch  instance
}

func (t *entry) newReader(schema *column.Schema, atoms []string, typing ...string) (*reader, error) {
	v, err := t.vocabulary(atoms, typing...)
	if err != nil {
		return nil, err
	}
	r := &reader{
		vocabulary: v, domain: t.domain, judge: v.program.NewJudge(schema), outcomes: make([]reason.Outcome, 1+len(atoms)),
		scratch: instance{row: make(learn.Row, len(atoms)), tuple: make([]int, len(t.instance))},
	}
	r.columns = lists.Map(v.fields, schema.Add)
	return r, nil
}

// view chooses the outcomes of the judged batch that label and read go by.
func (r *reader) view(outcome func(rule int) reason.Outcome) {
	for i := range r.outcomes {
		r.outcomes[i] = outcome(i)
	}
}

func (r *reader) label(row int) truth {
	o, w, bit := &r.outcomes[0], row>>6, row&63
	return truth(o.CanPass[w]>>bit&1)*positive | truth(o.CanFail[w]>>bit&1)*negative | truth(o.CanSkip[w]>>bit&1)*outOfScope
}

// locate fills in the scratch's tuple, and reports whether the record names what the graph or the string has.
func (r *reader) locate(b *column.Batch, row int) (found bool) {
	for i := range r.scratch.tuple {
		c := &b.Columns[r.columns[i]]
		if !c.Observed.Get(row) {
			return false
		}
		r.scratch.tuple[i], found = r.domain.find(c, row)
		if !found {
			return false
		}
	}
	return true
}

// read returns an instance that is valid until the next call.
func (r *reader) read(b *column.Batch, row int) (instance, bool) {
	w, bit := row>>6, row&63
	for i := range r.scratch.row {
		o := &r.outcomes[1+i]
		r.scratch.row[i] = [...]learn.Answer{1: learn.Yes, 2: learn.No, 3: learn.Unknown}[o.CanPass[w]>>bit&1|o.CanFail[w]>>bit&1<<1]
	}
	return r.scratch, r.locate(b, row)
}

// asRead returns a field as the atoms read it, if that gives its value. Reading it a second way would be much slower.
func (r *reader) asRead(field column.Field) column.Field {
	for _, read := range r.fields {
		scalar := read.Kind == column.Number || read.Kind == column.Text || read.Kind == column.Boolean
		if field.Kind == column.Document && scalar && slices.Equal(read.Path, field.Path) {
			return read
		}
	}
	return field
}

// sample returns the labelled records of lowest rank, and none above the bar.
func (r *reader) sample(b *column.Batch, span operators.Span, limit int, bar uint64, rank func(row int) uint64) *sample {
	r.judge.Judge(b)
	r.view(r.judge.Outcome)
	rows, s := operators.Lowest[rowNumber]{Room: limit}, &sample{examples: operators.Lowest[example]{Room: limit}}
	for row := span.From; row < span.To; row++ {
		if label := r.label(row); label != positive && label != negative {
			continue
		}
		if r.locate(b, row) {
			s.labelled++
			if rank := rank(row); rank <= bar {
				rows.Add(operators.Draw[rowNumber]{Rank: rank, Item: rowNumber(row)})
			}
		} else {
			s.strays++
		}
	}
	for _, drawn := range rows.Draws() {
		row := int(drawn.Item)
		x, _ := r.read(b, row)
		x = instance{slices.Clone(x.row), slices.Clone(x.tuple), r.point(b, row)}
		s.examples.Add(operators.Draw[example]{Rank: drawn.Rank, Item: example{r.label(row) == positive, x}})
	}
	return s
}

// rowNumber stands for a row until it is known to be worth reading.
type rowNumber int

func (n rowNumber) Compare(other rowNumber) int { return cmp.Compare(n, other) }

// keepNumbers has samples hold the values of the fields that atoms compare with a threshold.
func (r *reader) keepNumbers(schema *column.Schema) {
	r.numbers = lists.Map(numericFields(r.atoms), func(path column.Path) int { return schema.Add(r.types.Field(path)) })
}

func (r *reader) point(b *column.Batch, row int) (point []float64) {
	for _, index := range r.numbers {
		value := math.NaN()
		if c := &b.Columns[index]; c.Observed.Get(row) {
			value = c.Numbers[row]
		}
		point = append(point, value)
	}
	return point
}

// tester applies a hypothesis.
type tester struct {
	*reader
	classify func(instance) learn.Answer
}

func (t *entry) newTester(schema *column.Schema, l *hypothesis) (*tester, error) {
	r, err := t.newReader(schema, l.Atoms, l.Typing...)
	if err != nil {
		return nil, err
	}
	classify, err := t.domain.classifier(l.Model)
	return &tester{r, classify}, err
}

// answer abstains on a record that names no node or position.
func (t *tester) answer(b *column.Batch, row int, label truth) learn.Answer {
	if label != outOfScope {
		if x, found := t.read(b, row); found {
			return t.classify(x)
		}
	}
	return learn.Unknown
}

// test counts the rows of the span that it is told to take.
func (t *tester) test(b *operators.Batch, span operators.Span, takes func(row int) bool) *test {
	t.judge.Judge(b.Batch)
	t.view(t.judge.Outcome)
	result, masked := &test{}, make([]int64, len(t.columns))
	for row := span.To - 1; row >= span.From; row-- {
		if !takes(row) {
			continue
		}
		label := t.label(row)
		answer := t.answer(b.Batch, row, label)
		result.records++
		result.with[label][answer]++
		switch labelled := label == positive || label == negative; {
		case label == outOfScope:
		case !labelled || answer == learn.Unknown:
			for i, index := range t.columns {
				if !b.Columns[index].Observed.Get(row) {
					masked[i]++
				}
			}
		case answer != learn.Known(label == positive) && len(result.mistakes) < verdict.MaxSamples:
			result.mistakes = append(result.mistakes, verdict.Sample{Position: b.Position(row)})
		}
	}
	for i, field := range t.fields {
		operators.AddCount(&result.masked, field.Path.String(), masked[i])
	}
	if t.knowledge {
		t.testWithoutKnowledge(b.Batch, span, takes, result)
	}
	return result
}

func (t *tester) testWithoutKnowledge(b *column.Batch, span operators.Span, takes func(row int) bool, result *test) {
	t.view(t.judge.WithoutKnowledge)
	for row := span.From; row < span.To; row++ {
		if takes(row) {
			label := t.label(row)
			result.without[label][t.answer(b, row, label)]++
			if t.judge.Contradictions().Get(row) {
				result.contradictions++
			}
		}
	}
	for line, rows := range t.judge.Broken() {
		for row := range rows.Ones(span.From, span.To) {
			if takes(row) {
				operators.AddCount(&result.broken, t.program.Lines()[line], 1)
			}
		}
	}
}

// countMistyped follows test. It counts the records that have a value of the wrong type, and that are not settled
// without the knowledge.
func (t *tester) countMistyped(b *column.Batch, span operators.Span) (mistyped int64) {
	if !slices.ContainsFunc(t.columns, func(i int) bool { return b.Columns[i].Wrong.Any(span.From, span.To) }) {
		return 0
	}
	t.view(t.judge.WithoutKnowledge)
	for row := span.From; row < span.To; row++ {
		label := t.label(row)
		if label == outOfScope || !slices.ContainsFunc(t.columns, func(i int) bool { return b.Columns[i].Wrong.Get(row) }) {
			continue
		}
		if canPass, canFail := outcome(label, t.answer(b, row, label)); canPass && canFail || label&outOfScope != 0 {
			mistyped++
		}
	}
	return mistyped
}
