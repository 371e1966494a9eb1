package operators

import (
	"hash/fnv"
	"strconv"
)

// Hash names a definition. It is stored, so it must never change for the same parts.
func Hash(parts ...string) uint64 {
	hash := fnv.New64a()
	for _, part := range parts {
		hash.Write([]byte(strconv.Itoa(len(part)) + ":" + part))
	}
	return hash.Sum64()
}
