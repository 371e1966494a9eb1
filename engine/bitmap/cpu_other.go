//go:build !amd64

package bitmap

const hasAVX2 = false

// Never called: these only let the dispatch compile.
var (
	runAVX2         = runPortable
	belowAVX2       = belowPortable
	matchAVX2       = matchPortable
	signsAVX2       = signsPortable
	planeAVX2       = planePortable
	multiplyAddAVX2 = multiplyAddPortable
)
