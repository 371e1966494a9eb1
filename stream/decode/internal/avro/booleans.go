package avro

import "pacstream/engine/column"

// readBooleans is readVarints for a Boolean field. It goes by tables, since values and masks make branches unpredictable.
func readBooleans(s *step, data []byte, at []uint32, states []column.State) {
	type outcome struct {
		state column.State
		size  uint8
	}
	null := outcome{column.Null, 1}
	// By the tag's distance from that of the Boolean's branch, and then by the value. Three stands for any more.
	outcomes := [4][4]outcome{0: {{column.Observed, s.start + 1}, {column.True, s.start + 1}}, 2: {null, null, null, null}}
	start, tag, tagMask, states := s.start&1, s.tag, s.tagMask, states[:len(at)]
	for i, place := range at {
		var found outcome
		if from := uint(place); from+2 <= uint(len(data)) {
			pair := (*[2]byte)(data[from : from+2])
			found = outcomes[min(uint(pair[0]&tagMask^tag), 3)][min(uint(pair[start]), 3)]
		}
		states[i], at[i] = found.state, place+uint32(found.size)
	}
}
