package bitmap

import "golang.org/x/sys/cpu"

func vectorCountKernels() (kernels []CountKernel) {
	if HasAVX2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512VPOPCNTDQ {
		kernels = append(kernels, CountKernel{"avx512", countAVX512})
	}
	if HasAVX2 {
		kernels = append(kernels, CountKernel{"avx2", countAVX2})
	}
	return kernels
}
