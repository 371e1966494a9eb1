//go:build !amd64

package bitmap

func vectorCountKernels() []CountKernel { return nil }
