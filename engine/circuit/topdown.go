package circuit

import (
	"encoding/binary"
	"slices"

	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

const (
	// visitsPerNode is how many literals the search may look at for each node of the budget.
	visitsPerNode = 96
	// cacheBytesPerNode bounds the keys of the components, and bytesPerEntry is what the map adds to each.
	cacheBytesPerNode, bytesPerEntry = 48, 64
)

// search compiles clauses from the top down: it tries both values of a variable, propagates units, splits what is left
// into components that share no variable, and compiles each distinct component once (Huang and Darwiche, "The Language
// of Search", 2007). It never builds a part that the rest contradicts, which is how bottom-up compiling runs out of room.
type search struct {
	dnnf
	clauses []logic.Clause
	lasting int       // clauses from here on hold for one root only
	occurs  [][]int32 // by logic.Code: the clauses with that literal
	isTrue  []bool    // by logic.Code
	trail   []logic.Lit
	rank    []float64 // by variable; from 0, for the first to try, to 1

	cache      map[string]decisionID
	cacheBytes int
	budget     int
	visits     int64

	// For split. A mark that equals the stamp is current.
	stamp        int32
	clauseMark   []int32
	variableMark []int32
	componentOf  []int32 // by variable
	mentions     []int32 // by variable: the open clauses that have it
	queue, open  []int32
}

func newSearch(cnf logic.CNF, budget int) *search {
	s := &search{cache: map[string]decisionID{}, budget: min(budget, maxBudget), dnnf: newDNNF()}
	s.add(cnf)
	s.lasting = len(s.clauses)
	// Variables that are eliminated last separate the others, so they are tried first.
	for _, part := range connectedParts(cnf.Vars, variablesOf(cnf.Clauses)) {
		for position, vertex := range part.eliminate(part.blocks()) {
			s.rank[part.variables[vertex]] = float64(position) / float64(len(part.variables))
		}
	}
	return s
}

func (s *search) add(cnf logic.CNF) {
	for len(s.rank) <= cnf.Vars {
		s.occurs, s.isTrue, s.rank = append(s.occurs, nil, nil), append(s.isTrue, false, false), append(s.rank, 1)
		s.variableMark, s.componentOf, s.mentions = append(s.variableMark, 0), append(s.componentOf, 0), append(s.mentions, 0)
	}
	for _, clause := range cnf.Clauses {
		clause = slices.Compact(slices.Sorted(slices.Values(clause)))
		for _, l := range clause {
			s.occurs[l.Code()] = append(s.occurs[l.Code()], int32(len(s.clauses)))
		}
		s.clauses, s.clauseMark = append(s.clauses, clause), append(s.clauseMark, 0)
	}
}

func (s *search) spent() bool {
	return s.visits >= int64(s.budget)*visitsPerNode || s.cacheBytes > s.budget*cacheBytesPerNode || s.size() > 2*s.budget
}

// compile returns the root for the lasting clauses and some more. Components that those do not touch are shared with
// earlier roots. The result means nothing if the budget is spent.
func (s *search) compile(more logic.CNF) conjunctionID {
	first := len(s.clauses)
	s.add(more)
	s.visits += int64(s.lasting + len(s.rank))
	var units []logic.Lit
	root := contradiction
	active := slices.Concat(s.clauses[:s.lasting], s.clauses[first:])
	if !slices.ContainsFunc(active, func(c logic.Clause) bool { return len(c) == 0 }) {
		for _, clause := range active {
			if len(clause) == 1 {
				units = append(units, clause[0])
			}
		}
		root = s.branch(lists.Indexes(int32(len(s.rank)))[1:], units...)
	}
	for _, l := range slices.Concat(s.clauses[first:]...) {
		s.occurs[l.Code()] = s.occurs[l.Code()][:len(s.occurs[l.Code()])-1]
	}
	return root
}

// branch compiles what is left of the clauses over some variables, once the literals are true.
func (s *search) branch(variables []int32, literals ...logic.Lit) conjunctionID {
	from := len(s.trail)
	defer s.undo(from)
	if s.spent() || !s.propagate(literals) {
		return contradiction
	}
	components := s.split(variables)
	parts := make([]decisionID, len(components))
	for i, c := range components {
		parts[i] = s.decide(c)
		if parts[i] == unsatisfiable {
			return contradiction
		}
	}
	return s.conjoin(s.trail[from:], parts)
}

func (s *search) decide(c component) decisionID {
	id, known := s.cache[c.key]
	if !known {
		whenTrue := s.branch(c.variables, c.next)
		id = s.disjoin(whenTrue, s.branch(c.variables, c.next.Not()))
		s.cache[c.key] = id
		s.cacheBytes += len(c.key) + bytesPerEntry
	}
	return id
}

func (s *search) undo(length int) {
	for _, l := range s.trail[length:] {
		s.isTrue[l.Code()] = false
	}
	s.trail = s.trail[:length]
}

// assign makes a literal true, and reports whether it could be.
func (s *search) assign(l logic.Lit) bool {
	if !s.isTrue[l.Code()] {
		s.isTrue[l.Code()], s.trail = true, append(s.trail, l)
	}
	return !s.isTrue[l.Code().Not()]
}

// propagate assigns the literals and all that clauses then force, and reports whether no clause is false.
func (s *search) propagate(literals []logic.Lit) bool {
	next := len(s.trail)
	for _, l := range literals {
		if !s.assign(l) {
			return false
		}
	}
	for ; next < len(s.trail); next++ {
	clauses:
		for _, id := range s.occurs[s.trail[next].Code().Not()] {
			s.visits += int64(len(s.clauses[id]))
			var only logic.Lit
			for _, l := range s.clauses[id] {
				if s.isTrue[l.Code().Not()] {
					continue
				}
				if s.isTrue[l.Code()] || only != 0 {
					continue clauses
				}
				only = l
			}
			if only == 0 {
				return false
			}
			s.assign(only)
		}
	}
	return true
}

// component is a connected part of the clauses that are not yet true.
type component struct {
	variables []int32 // ascending
	// key holds the variables, and the clauses that cannot be told from those: all but the lasting ones that are whole.
	key  string
	next logic.Lit // the variable to try
}

// split returns the components over the variables, leaving out those that are assigned or in no open clause.
func (s *search) split(variables []int32) (components []component) {
	s.stamp++
	s.visits += int64(len(variables))
	var named [][]int32
	for _, v := range variables {
		if s.isTrue[2*v] || s.isTrue[2*v+1] {
			continue
		}
		if s.variableMark[v] != s.stamp {
			s.explore(v, int32(len(components)))
			if s.mentions[v] == 0 {
				continue
			}
			slices.Sort(s.open)
			components, named = append(components, component{variables: make([]int32, 0, len(s.queue))}), append(named, slices.Clone(s.open))
		}
		c := &components[s.componentOf[v]]
		c.variables = append(c.variables, v)
		if c.next == 0 || s.merit(v) > s.merit(int32(c.next)) {
			c.next = logic.Lit(v)
		}
	}
	var key []byte
	for i, c := range components {
		key = appendRising(appendRising(key[:0], c.variables), named[i])
		components[i].key = string(key)
	}
	return components
}

// merit follows the order of elimination, unless a variable is in many more open clauses.
func (s *search) merit(v int32) float64 {
	const wholeOrder = 200 // in clauses
	return float64(s.mentions[v]) - wholeOrder*s.rank[v]
}

// explore marks what open clauses connect to a variable. It leaves the variables in queue, and in open the clauses for the key.
func (s *search) explore(start, component int32) {
	s.queue, s.open = append(s.queue[:0], start), s.open[:0]
	s.variableMark[start], s.componentOf[start], s.mentions[start] = s.stamp, component, 0
	for i := 0; i < len(s.queue); i++ {
		for _, ids := range s.occurs[2*s.queue[i]:][:2] {
			s.visits += int64(len(ids))
		clauses:
			for _, id := range ids {
				if s.clauseMark[id] == s.stamp {
					continue
				}
				s.clauseMark[id] = s.stamp
				clause := s.clauses[id]
				s.visits += int64(len(clause))
				for _, l := range clause {
					if s.isTrue[l.Code()] {
						continue clauses
					}
				}
				whole := int(id) < s.lasting
				for _, l := range clause {
					v := int32(l.Var())
					switch {
					case s.isTrue[l.Code().Not()]:
						whole = false
					case s.variableMark[v] != s.stamp:
						s.variableMark[v], s.componentOf[v], s.mentions[v], s.queue = s.stamp, component, 1, append(s.queue, v)
					default:
						s.mentions[v]++
					}
				}
				if !whole {
					s.open = append(s.open, id)
				}
			}
		}
	}
}

// appendRising appends a list as its length and its differences.
func appendRising(key []byte, numbers []int32) []byte {
	key = binary.AppendUvarint(key, uint64(len(numbers)))
	var last int32
	for _, n := range numbers {
		key, last = binary.AppendUvarint(key, uint64(n-last)), n
	}
	return key
}
