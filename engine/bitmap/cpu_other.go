//go:build !amd64

package bitmap

// HasAVX2 says whether the vector kernels run, here and in the decoders.
const HasAVX2 = false

// HasAVX512 says so of the few wider ones.
const HasAVX512 = false

// Never called: these only let the dispatch compile.
var (
	runAVX2         = runPortable
	belowAVX2       = belowPortable
	belowAVX512     = belowPortable
	planeAVX512     func([]uint8, uint32, []uint64)
	matchAVX2       = matchPortable
	signsAVX2       = signsPortable
	meetAVX2        func([][64]byte, *[16]byte, *[16]byte, *[32]byte)
	planeAVX2       = planePortable
	multiplyAddAVX2 = multiplyAddPortable
)
