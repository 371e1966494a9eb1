//go:build !amd64

package bitmap

const hasAVX2 = false

// Never called: these only let the dispatch compile.
var (
	runAVX2         = runPortable
	compareAVX2     = comparePortable
	planeAVX2       = planePortable
	multiplyAddAVX2 = multiplyAddPortable
)
