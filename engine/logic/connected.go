package logic

import "pacstream/engine/lists"

// Connected gives each variable below n a representative, which it shares with those that a chain of groups links it to.
func Connected(n int, groups [][]int) []int {
	forest := Forest(lists.Indexes(n))
	for _, group := range groups {
		for _, x := range group {
			forest[forest.Root(x)] = forest.Root(group[0])
		}
	}
	return lists.Map(lists.Indexes(n), forest.Root)
}

// Forest holds disjoint sets of variables as the parent of each. A root is its own.
type Forest []int

// Root returns the variable that stands for the set of x.
func (f Forest) Root(x int) int {
	for ; f[x] != x; x = f[x] {
		f[x] = f[f[x]]
	}
	return x
}
