package clauses

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"pacstream/engine/atom"
	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/engine/confidence"
	"pacstream/engine/lang"
	"pacstream/engine/logic"
	"pacstream/engine/mining"
	"pacstream/engine/reason"
	"pacstream/operators"
)

// vocabulary is a list of atoms, compiled. It is immutable.
type vocabulary struct {
	mining.Space
	texts     []string
	exprs     []*lang.Expr
	types     *lang.Types
	knowledge []*lang.Expr
	program   *reason.Program
	fields    []column.Path // as Space numbers them
	names     []string      // of those
	literals  []literal     // by code
}

// literal is an atom or its negation, with its text.
type literal struct {
	*lang.Expr
	text string
}

func (o *Operator) vocabulary(texts []string) (_ *vocabulary, err error) {
	if v := o.compiled.Load(); v != nil && slices.Equal(v.texts, texts) {
		return v, nil
	}
	v := &vocabulary{Space: mining.Space{Width: o.settings.Width}, texts: texts, knowledge: o.background.Knowledge}
	var rules []reason.Rule
	groups := map[string]int{}
	for _, text := range texts {
		e, err := lang.Parse(lang.Source{Text: text})
		if err != nil {
			return nil, err
		}
		a := mining.Atom{Form: formOf(e)}
		v.findFields(e, &a)
		// A field compared with constants is known wherever it is observed. Any other atom may be unknown on its own.
		group := text
		if len(a.Compares) == 0 || e.Op == lang.Field || a.Form != mining.Flag {
			group = fmt.Sprint(a.Compares)
		}
		if _, known := groups[group]; !known {
			groups[group] = len(groups)
		}
		a.Group = groups[group]
		v.Atoms, v.exprs, rules = append(v.Atoms, a), append(v.exprs, e), append(rules, reason.Rule{Expect: e})
	}
	if v.types, err = o.background.Types(slices.Concat(o.conditions, v.exprs)); err != nil {
		return nil, err
	}
	if v.program, err = reason.Compile(v.types, nil, rules); err != nil {
		return nil, err
	}
	v.literals = make([]literal, 2, 2*len(texts)+2)
	for _, e := range v.exprs {
		v.literals = append(v.literals, literal{e, e.String()}, literal{e.Negated(), e.Negated().String()})
	}
	o.compiled.Store(v)
	return v, nil
}

func formOf(e *lang.Expr) mining.Form {
	switch {
	case !e.Op.Comparison() || e.Args[0].Op != lang.Field || !e.Args[1].Op.Constant() || len(e.Fields()) > 1:
		return mining.Flag
	case e.Op == lang.Equal || e.Op == lang.In:
		return mining.Category
	}
	return mining.Threshold
}

func (v *vocabulary) findFields(e *lang.Expr, a *mining.Atom) {
	add := func(to *[]int, path column.Path) {
		number := slices.IndexFunc(v.fields, path.Equal)
		if number < 0 {
			number, v.fields, v.names = len(v.fields), append(v.fields, path), append(v.names, lang.FieldName(path))
		}
		if !slices.Contains(*to, number) {
			*to = append(*to, number)
		}
	}
	switch {
	case e.Op == lang.Has || e.Calls("shown", "redacted"):
		add(&a.Has, e.Args[0].Path)
	case e.Op.Quantifier() || e.Calls("coalesce"):
		for _, path := range e.Fields() {
			add(&a.Has, path)
		}
	case e.Op == lang.Field:
		add(&a.Compares, e.Path)
	default:
		for _, arg := range e.Args {
			v.findFields(arg, a)
		}
	}
}

// positive returns the condition or its negation, whichever is the atom.
func positive(e *lang.Expr) *lang.Expr {
	if slices.Contains([]lang.Op{lang.Not, lang.NotEqual, lang.NotIn, lang.Less, lang.LessEqual}, e.Op) {
		return positive(e.Negated())
	}
	return e
}

func (v *vocabulary) literal(l logic.Lit) *lang.Expr { return v.literals[l.Code()].Expr }

// compared lists the fields that a record must show for the clause to be measured on it.
func (v *vocabulary) compared(clause logic.Clause) (names []string) {
	for _, l := range clause {
		for _, field := range v.Atoms[l.Var()-1].Compares {
			names = operators.Union(names, v.names[field])
		}
	}
	return names
}

// clauseText is a clause in the rule language.
type clauseText struct{ name, rule, when string }

// spell writes a clause as an implication. Its name does not depend on the head, or on the order of the atoms.
func (v *vocabulary) spell(clause, head logic.Clause) (w clauseText) {
	var literals []string
	var given, then []*lang.Expr
	for _, l := range clause {
		literals = append(literals, v.literals[l.Code()].text)
		if slices.Contains(head, l) {
			then = append(then, v.literal(l))
		} else {
			given = append(given, v.literal(l.Not()))
		}
	}
	first := v.literal(clause[0])
	rule := first.Combine(lang.Or, then...)
	if given != nil {
		rule = first.Combine(lang.Implies, first.Combine(lang.And, given...), rule)
	}
	slices.Sort(literals)
	digest := sha256.Sum256([]byte(strings.Join(literals, "\n")))
	w.name, w.rule = fmt.Sprintf("mined-%x", digest[:6]), rule.String()
	if names := v.compared(clause); names != nil {
		w.when = "has(" + strings.Join(names, ") and has(") + ")"
	}
	return w
}

func sampleOf(c mining.Counts) confidence.Sample {
	return confidence.Sample{N: float64(c.Observed), K: float64(c.Violations)}
}

// known returns a test of whether a clause follows from the knowledge or from a field's own order.
func (v *vocabulary) known() (func(logic.Clause) bool, error) {
	theory, err := reason.NewTheory(v.types, v.knowledge, v.exprs)
	if err != nil {
		return nil, err
	}
	return theory.Entails, nil
}

// reader turns batches into the items of a mining.Space.
type reader struct {
	*vocabulary
	judge   *reason.Judge
	columns [][]int // by atom: of the fields that it compares
	items   []bitmap.Bitmap
}

func (v *vocabulary) newReader(schema *column.Schema) *reader {
	r := &reader{vocabulary: v, judge: v.program.NewJudge(schema), columns: make([][]int, len(v.Atoms)), items: atom.Bitmaps(v.Items())}
	for i, a := range v.Atoms {
		for _, field := range a.Compares {
			r.columns[i] = append(r.columns[i], schema.Add(v.types.Field(v.fields[field])))
		}
	}
	return r
}

// read returns bitmaps that are valid until the next call.
func (r *reader) read(b *column.Batch) []bitmap.Bitmap {
	r.judge.Judge(b)
	words := (b.Len + 63) / 64
	for i, a := range r.Atoms {
		outcome, isTrue, masked := r.judge.WithoutKnowledge(i), r.items[i][:words], r.items[len(r.Atoms)+a.Group]
		for w := range isTrue {
			unknown := outcome.CanPass[w] & outcome.CanFail[w]
			for _, index := range r.columns[i] {
				unknown |= ^b.Columns[index].Observed[w]
			}
			isTrue[w], masked[w] = outcome.CanPass[w]&^unknown, unknown
		}
	}
	return r.items
}
