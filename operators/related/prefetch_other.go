//go:build !amd64 && !arm64

package related

func prefetchTwoLines(*byte) {}
