package operators

// Rank scatters positions evenly, so that the records of lowest rank are a fair sample, in whatever order tallies
// merge. It leaves out the source's name: a file gives the same sample when it is renamed or piped.
func (p Position) Rank() uint64 {
	// The output function of SplitMix64.
	x := (uint64(p.Offset) + uint64(p.Partition)<<44) * 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
