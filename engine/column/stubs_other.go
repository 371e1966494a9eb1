//go:build !amd64

package column

// Never called: these only let the dispatch compile.
var (
	skipASCIIAVX2                           func([]byte, []uint64, *[Overrun]uint8, *[Overrun]uint64, *[Overrun]uint8) int
	copyTextsAVX2                           func([][MaxShort + 1]byte, []int32, []uint64, []byte, []byte, *[MaxShort + 1][32]byte, *[2 * Padding]byte) (int, int, uint64, uint32)
	doublesAVX2, integersAVX2, productsAVX2 func([]float64, []uint64, float64, float64) bool
	exceedingAVX2                           func(left, right *[64]float64) uint64
	ofLengthsAVX2                           = ofLengthsPortable
	scaledAVX2, wholeAVX2                   = scaledPortable, scaledPortable
)
