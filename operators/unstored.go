package operators

import (
	"maps"
	"slices"

	"pacstream/engine/wire"
)

// Unstored holds the keys of a Keeper's state that have changed, each with the layout of its value, or nil if it is to
// be deleted. A layout runs only when its key is stored.
type Unstored map[string]func(*wire.Codec)

// Changes implements that of Keeper.
func (u Unstored) Changes(store func(key string, value []byte)) {
	for _, key := range slices.Sorted(maps.Keys(u)) {
		if layout := u[key]; layout != nil {
			store(key, wire.Append(nil, layout))
		} else {
			store(key, nil)
		}
	}
	clear(u)
}
