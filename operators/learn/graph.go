package learn

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/learn"
	"pacstream/engine/learn/graph"
	"pacstream/engine/lists"
	"pacstream/engine/reason"
	"pacstream/operators"
	"pacstream/operators/profile"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

// remembered is how many tuples' answers a counter keeps. Records name the same nodes again and again.
const remembered = 1 << 14

// graphDomain is the domain of the graph learner.
type graphDomain struct {
	*entry
	graph   graph.Stored
	learner graph.Learner
}

func (t *entry) newGraph() (*graphDomain, error) {
	n := &graphDomain{entry: t}
	n.learner = graph.Learner{Graph: &n.graph, Locality: graph.Locality{Radius: t.Radius, MaxDegree: t.MaxDegree}, Parameters: 1}
	if t.Parameters != nil {
		n.learner.Parameters = *t.Parameters
	}
	if err := n.learner.Check(); err != nil {
		return nil, t.Name.Errorf("%w", err)
	}
	if t.NodeTable != nil {
		if err := n.addNodes(t.NodeTable); err != nil {
			return nil, err
		}
	}
	return n, n.addEdges(t.EdgeTable)
}

// addNodes names each node by its first column, and labels it with the atoms that are true of the other columns.
func (n *graphDomain) addNodes(table *spec.Table) error {
	for i, cells := range table.Rows {
		if _, listed := n.graph.Find(cells[0]); listed || cells[0] == "" {
			return fmt.Errorf("%s:%d: the first column must name each node once", table.File, table.Lines[i])
		}
		n.graph.Add(cells[0])
	}
	atoms, err := n.nodeAtoms(table)
	if err != nil {
		return err
	}
	types, err := lang.Check(nil, atoms)
	if err != nil {
		return err
	}
	var rules []reason.Rule
	var labels []string
	for _, atom := range atoms {
		label := atom.String()
		if atom.Op != lang.Field {
			label = "[" + label + "]"
		}
		rules, labels = append(rules, reason.Rule{Expect: atom}), append(labels, label)
	}
	program, err := reason.Compile(types, nil, rules)
	if err != nil {
		return err
	}
	var schema column.Schema
	judge := program.NewJudge(&schema)
	n.eachBatch(table, &schema, func(b *column.Batch) {
		judge.Judge(b)
		for i, label := range labels {
			for row := range b.Len {
				if !judge.Outcome(i).CanFail.Get(row) {
					n.graph.Add(table.Rows[b.Offsets[row]][0], label)
				}
			}
		}
	})
	return nil
}

// nodeAtoms chooses atoms from the node table as they are chosen from records.
func (n *graphDomain) nodeAtoms(table *spec.Table) (atoms []*lang.Expr, err error) {
	var schema column.Schema
	var sample profile.Sample
	counter, err := sample.NewCounter(&schema, nil)
	if err != nil {
		return nil, err
	}
	n.eachBatch(table, &schema, func(b *column.Batch) { counter.Count(&operators.Batch{Batch: b}, []operators.Span{{To: b.Len}}, nil) })
	chooser := n.chooser
	chooser.Types, err = lang.Check(nil, nil)
	if err != nil {
		return nil, err
	}
	chooser.Ignore = append(slices.Clip(chooser.Ignore), column.Keys(table.Columns[0]))
	texts, _ := chooser.Atoms(sample.Profile())
	return lang.ParseAll(texts)
}

// eachBatch visits the rows of a table as columns. A row's offset is its index.
func (n *graphDomain) eachBatch(table *spec.Table, schema *column.Schema, visit func(*column.Batch)) {
	b, missing, first := column.NewBatch(schema), n.background.Rules.Input.Missing, 0
	for rows := range slices.Chunk(table.Rows, len(b.Offsets)) {
		b.Reset()
		for i, field := range schema.Fields {
			writer, cell := column.NewWriter(field, missing), slices.Index(table.Columns, field.Path.String())
			writer.Column = &b.Columns[i]
			for row, cells := range rows {
				if field.Kind == column.Document {
					writer.Column.PutText(row, document(table.Columns, cells, missing))
				} else if cells[cell] != "" {
					writer.String(row, []byte(cells[cell]))
				}
			}
		}
		for range rows {
			b.Accept(int64(first))
			first++
		}
		b.Seal()
		visit(b)
	}
}

func document(columns, cells, missing []string) []byte {
	present := map[string]string{}
	for i, cell := range cells {
		if cell != "" && !slices.Contains(missing, cell) {
			present[columns[i]] = cell
		}
	}
	return schemas.Marshal(present)
}

// endColumns returns the columns whose names say that they are the ends of an edge, or else the first that are not its kind.
func endColumns(table *spec.Table, relation int) (columns []int) {
	named := func(name string) int {
		return slices.IndexFunc(table.Columns, func(column string) bool { return strings.EqualFold(column, name) })
	}
	for _, pair := range [][]int{{named("from"), named("to")}, {named("source"), named("target")}} {
		if !slices.Contains(pair, -1) {
			return pair
		}
	}
	for i := range table.Columns {
		if i != relation {
			columns = append(columns, i)
		}
	}
	return columns
}

func (n *graphDomain) addEdges(table *spec.Table) error {
	relation := slices.Index(table.Columns, n.Relation.Value)
	if n.Relation.Value != "" && relation < 0 {
		return n.Relation.Errorf("%s has no column %q; its columns are %q", table.File, n.Relation.Value, table.Columns)
	}
	columns := endColumns(table, relation)
	if len(columns) < 2 {
		return fmt.Errorf("%s: a table of edges needs a column for each end", table.File)
	}
	for i, cells := range table.Rows {
		var ends [2]graph.Node
		for end, at := range columns[:len(ends)] {
			if _, listed := n.graph.Find(cells[at]); cells[at] == "" || !listed && n.NodeTable != nil {
				return fmt.Errorf("%s:%d: %s is %q, which is no node", table.File, table.Lines[i], table.Columns[at], cells[at])
			}
			ends[end] = n.graph.Add(cells[at])
		}
		name := "edge"
		if n.Relation.Value != "" {
			name = lang.FieldName(column.Keys(cells[relation]))
		}
		n.graph.Join(ends[0], ends[1], name, n.Directed)
	}
	return nil
}

func (n *graphDomain) digest() string {
	parts := []string{fmt.Sprint(n.learner.Locality, n.learner.Parameters, n.Directed, n.MaxAtoms), n.Relation.Value}
	for _, table := range []*spec.Table{n.EdgeTable, n.NodeTable} {
		if table != nil {
			parts = append(append(parts, fmt.Sprintf("%q %d", table.Columns, len(table.Rows))), slices.Concat(table.Rows...)...)
		}
	}
	return fmt.Sprint(operators.Hash(parts...))
}

func (n *graphDomain) find(c *column.Column, row int) (int, bool) {
	node, found := n.graph.Find(string(c.Bytes(row)))
	return int(node), found
}

func nodes(x instance) graph.Tuple {
	return lists.Map(x.tuple, func(node int) graph.Node { return graph.Node(node) })
}

func (n *graphDomain) learn(ctx context.Context, _ []*lang.Expr, examples []example) (*hypothesis, error) {
	l, h, err := fit(ctx, n.entry, n.learner, examples, nodes)
	if err != nil {
		return nil, err
	}
	l.Model, l.Hubs = schemas.Marshal(h), h.(graph.Rule).Hubs
	return l, nil
}

func (n *graphDomain) classifier(model []byte) (func(instance) learn.Answer, error) {
	var rule graph.Rule
	err := json.Unmarshal(model, &rule)
	rule = rule.On(&n.graph)
	answers, _ := lru.New[[maxArity]int, learn.Answer](remembered) // only a size below 1 is an error
	return func(x instance) learn.Answer {
		var key [maxArity]int
		copy(key[:], x.tuple)
		answer, found := answers.Get(key)
		if !found {
			answer = rule.Classify(nodes(x))
			answers.Add(key, answer)
		}
		return answer
	}, err
}
