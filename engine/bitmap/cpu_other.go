//go:build !amd64

package bitmap

const hasAVX2 = false

// Never called: these only let the dispatch compile.
var (
	runAVX2         = runPortable
	belowAVX2       = belowPortable
	signsAVX2       = signsPortable
	planeAVX2       = planePortable
	multiplyAddAVX2 = multiplyAddPortable
)
