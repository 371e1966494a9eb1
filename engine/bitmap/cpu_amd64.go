package bitmap

import "golang.org/x/sys/cpu"

// HasAVX2 says whether the vector kernels run, here and in the decoders.
var HasAVX2 = cpu.X86.HasAVX2
