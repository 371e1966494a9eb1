package cause_test

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pacstream/engine/lang"
	"pacstream/engine/must"
	"pacstream/operators/cause"
	"pacstream/schemas"
	"pacstream/stream/sharedtest"
)

var incidents = flag.Int("incidents", 6, "how many to plant, and how many to make of random failures")

var room = flag.Int("room", cause.MostRoom, "the size of the sample, which is smaller in a live look")

const plantedFields = 30

// realTable is two public tables side by side. An absent value is empty.
type realTable struct {
	names []string
	rows  [][]string
}

func readTable(t testing.TB, name string, header ...string) realTable {
	var text io.Reader = strings.NewReader(sharedtest.Read(t, "data/tables/"+name))
	if strings.HasSuffix(name, ".gz") {
		text = must.Get(gzip.NewReader(text))
	}
	reader := csv.NewReader(text)
	reader.TrimLeadingSpace = true
	rows := must.Get(reader.ReadAll())
	if header == nil {
		header, rows = rows[0], rows[1:]
	}
	return realTable{header, rows}
}

func beside(left, right realTable) realTable {
	joined := realTable{names: slices.Concat(left.names, right.names)[:plantedFields]}
	n := min(len(left.rows), len(right.rows), 20000)
	for i := range n {
		row := slices.Concat(left.rows[i*len(left.rows)/n], right.rows[i*len(right.rows)/n])[:plantedFields]
		for c, cell := range row {
			if cell == "NA" || cell == "?" {
				row[c] = ""
			}
		}
		joined.rows = append(joined.rows, row)
	}
	return joined
}

func realTables(t testing.TB) []realTable {
	strikes := readTable(t, "birdstrikes.csv")
	adult := readTable(t, "adult.data.gz", strings.Fields("age workclass fnlwgt education years marital occupation relationship race sex gain loss hours country income")...)
	return []realTable{
		beside(readTable(t, "flights.csv.gz"), strikes), beside(adult, readTable(t, "nyc_weather.csv.gz")), beside(readTable(t, "mushroom.csv"), strikes),
	}
}

// selects is a naive reading of a condition.
func (r realTable) selects(where string) (inside []bool, count int) {
	if where == "" {
		return slices.Repeat([]bool{true}, len(r.rows)), len(r.rows)
	}
	var holds func(e *lang.Expr, row []string) bool
	holds = func(e *lang.Expr, row []string) bool {
		switch e.Op {
		case lang.And:
			return !slices.ContainsFunc(e.Args, func(arg *lang.Expr) bool { return !holds(arg, row) })
		case lang.Not:
			return !holds(e.Args[0], row)
		}
		cell := row[slices.Index(r.names, e.Args[0].Path[0].Key)]
		if e.Op == lang.Has || cell == "" {
			return cell != ""
		}
		order := 0
		switch constant := e.Args[1]; constant.Op {
		case lang.String:
			order = strings.Compare(cell, constant.Text)
		case lang.True, lang.False:
			if slices.Contains([]string{"1", "t", "y"}, cell) != (constant.Op == lang.True) {
				order = 1
			}
		default:
			order = int(math.Copysign(1, must.Get(strconv.ParseFloat(cell, 64))-numberOf(constant)))
			if must.Get(strconv.ParseFloat(cell, 64)) == numberOf(constant) {
				order = 0
			}
		}
		return e.Op.Accepts(order) != e.Op.Negative()
	}
	e := must.Get(lang.Parse(lang.Source{Text: where, Locate: strconv.Itoa}))
	for _, row := range r.rows {
		inside = append(inside, holds(e, row))
		if inside[len(inside)-1] {
			count++
		}
	}
	return inside, count
}

var constants = map[*lang.Expr]float64{}

func numberOf(e *lang.Expr) float64 {
	if _, known := constants[e]; !known {
		constants[e], _ = must.Get(e.Fold()).Float64()
	}
	return constants[e]
}

// condition is one on a field that a row meets: absence, a threshold of two digits, or the value.
func (r realTable) condition(random *rand.Rand, row []string, field int) string {
	name := "`" + r.names[field] + "`"
	number, notNumber := strconv.ParseFloat(row[field], 64)
	other, notOther := strconv.ParseFloat(r.rows[random.IntN(len(r.rows))][field], 64)
	threshold := must.Get(strconv.ParseFloat(strconv.FormatFloat(other, 'g', 2, 64), 64))
	switch {
	case row[field] == "":
		return "not has(" + name + ")"
	case notNumber != nil:
		return name + " = " + lang.Quote(row[field])
	case notOther != nil || number == other:
		return name + " = " + row[field]
	case number > threshold:
		return name + " > " + strconv.FormatFloat(threshold, 'f', -1, 64)
	}
	return name + " <= " + strconv.FormatFloat(threshold, 'f', -1, 64)
}

// plant draws a segment with 1% to 30% of the rows. Without any one of its conditions it would be a tenth larger.
func (r realTable) plant(random *rand.Rand, fields []int) (where string, ok bool) {
	row := r.rows[random.IntN(len(r.rows))]
	var conditions []string
	for _, field := range fields {
		conditions = append(conditions, r.condition(random, row, field))
	}
	where = strings.Join(conditions, " and ")
	_, count := r.selects(where)
	ok = 100*count >= len(r.rows) && 10*count <= 3*len(r.rows)
	for i := 0; ok && len(fields) > 1 && i < len(fields); i++ {
		_, wider := r.selects(strings.Join(slices.Delete(slices.Clone(conditions), i, i+1), " and "))
		ok = 10*wider >= 11*count
	}
	return where, ok
}

// explain adds a column that fails at each row's rate, and asks why.
func (r realTable) explain(t *testing.T, random *rand.Rand, rates []float64) *schemas.Cause {
	var text bytes.Buffer
	writer := csv.NewWriter(&text)
	must.Pass(t, writer.Write(append(slices.Clip(r.names), "ok")))
	for i, row := range r.rows {
		must.Pass(t, writer.Write(append(slices.Clip(row), strconv.FormatBool(random.Float64() >= rates[i]))))
	}
	writer.Flush()
	return ask(t, "input: {missing: []}\nrules: [{name: r, expect: ok}]", "table.csv", text.String(), cause.Options{}).Explain(0, "")
}

func TestPlantedCausesAreFoundExactly(t *testing.T) {
	tables, exact := realTables(t), 0
	for seed := range *incidents {
		table, random := tables[seed%len(tables)], rand.New(rand.NewPCG(uint64(seed), 1))
		sizes := []int{1 + random.IntN(3), 1 + random.IntN(3)}[:1+seed%2]
		rates := slices.Repeat([]float64{random.Float64() / 100}, len(table.rows))
		var planted []string
		for fields := random.Perm(plantedFields); len(planted) < len(sizes); {
			size := sizes[len(planted)]
			random.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
			where, ok := table.plant(random, fields[:size])
			if !ok {
				continue
			}
			planted, fields = append(planted, where), fields[size:]
			inside, _ := table.selects(where)
			rate := min(0.5+0.6*random.Float64(), 1)
			for i := range rates {
				if inside[i] {
					rates[i] = max(rates[i], rate)
				}
			}
		}
		var found []string
		for _, s := range table.explain(t, random, rates).Segments {
			found = append(found, s.Where)
		}
		missed := func(where string) bool {
			wanted, _ := table.selects(where)
			return !slices.ContainsFunc(found[:min(len(found), len(planted))], func(named string) bool {
				inside, _ := table.selects(named)
				return slices.Equal(inside, wanted)
			})
		}
		if slices.ContainsFunc(planted, missed) {
			t.Logf("seed %d:\nplanted %s\nfound   %s", seed, strings.Join(planted, "; "), strings.Join(found, "; "))
		} else {
			exact++
		}
	}
	result := fmt.Sprintf("the first segments select exactly the planted records in %d of %d incidents", exact, *incidents)
	t.Log(result)
	if exact < *incidents*9/10 {
		t.Error(result)
	}
}

func TestRandomFailuresHaveNoCause(t *testing.T) {
	tables := realTables(t)
	for seed := range *incidents {
		table, random := tables[seed%len(tables)], rand.New(rand.NewPCG(uint64(seed), 2))
		rates := slices.Repeat([]float64{0.3 * math.Pow(0.01, random.Float64())}, len(table.rows))
		if found := table.explain(t, random, rates); len(found.Segments) > 0 {
			t.Errorf("seed %d: %s", seed, found.Summary)
		}
	}
}

// The flights, the strikes and the weather come in order of time, so many of their fields drift. A fault lasts for 1% to
// 35% of a table, in a segment of up to three fields or, with none, in records of every kind.
func TestAFaultThatBeginsAndEndsIsFoundWithItsTime(t *testing.T) {
	tables, exact := realTables(t), 0
	for seed := range *incidents {
		table, random, size := tables[seed%len(tables)], rand.New(rand.NewPCG(uint64(seed), 3)), seed%4
		n := len(table.rows)
		length := max(int(0.35*float64(n)*math.Pow(1.0/35, random.Float64())), 200)
		from := n/10 + random.IntN(n*8/10-length)
		during, where, faulty := realTable{table.names, table.rows[from : from+length]}, "", slices.Repeat([]bool{true}, length)
		for ok, count := size == 0, length; !ok || count < 50; faulty, count = during.selects(where) {
			where, ok = during.plant(random, random.Perm(plantedFields)[:size])
		}
		rates, rate := slices.Repeat([]float64{random.Float64() / 100}, n), min(0.3+0.8*random.Float64(), 1)
		for i := range faulty {
			if faulty[i] {
				rates[from+i] = rate
			}
		}
		found := table.explain(t, random, rates)
		first := append(found.Segments, schemas.Segment{Stretch: found.Stretch})[0]
		if (first.Where == "") == (size == 0) && table.isFault(first, from, faulty) {
			exact++
		} else {
			t.Logf("seed %d:\nplanted %s from %d to %d at %.2f\nfound   %s", seed, where, from+1, from+length, rate, found.Summary)
		}
	}
	result := fmt.Sprintf("the first segment is the planted one, with its time, in %d of %d incidents", exact, *incidents)
	t.Log(result)
	if exact < *incidents*3/4 {
		t.Error(result)
	}
}

// isFault reports whether a segment selects exactly the faulty ones among the rows from some row on. Its stretch may add
// or miss a fifth as many, since no sample shows the very record at which a fault began.
func (r realTable) isFault(s schemas.Segment, from int, faulty []bool) bool {
	inside, _ := r.selects(s.Where)
	count, wrong := 0, 0
	for i := range inside {
		named := inside[i] && int64(i+1) >= s.SinceRecord && (s.UntilRecord == 0 || int64(i+1) <= s.UntilRecord)
		planted := i >= from && i < from+len(faulty) && inside[i]
		if planted {
			count++
		}
		if named != planted {
			wrong++
		}
	}
	return slices.Equal(inside[from:from+len(faulty)], faulty) && 5*wrong <= count
}
