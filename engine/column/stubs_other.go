//go:build !amd64

package column

// Never called: these only let the dispatch compile.
var (
	notASCIIAVX2              func([]byte, []uint64, *[Overrun]uint8) int
	copyTextsAVX2             func([][MaxShort + 1]byte, []int32, []uint64, []byte, []byte, *[MaxShort + 1][32]byte, *[2 * Padding]byte) (int, int, uint64, uint32)
	doublesAVX2, integersAVX2 func([]float64, []uint64, float64, float64) bool
	scaledAVX2                = scaledPortable
)
