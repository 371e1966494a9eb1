package bitmap

import "golang.org/x/sys/cpu"

// HasAVX2 says whether the vector kernels run, here and in the decoders.
var HasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1

// HasAVX512 says so of the few wider ones. Processors that would slow their clock for those lack VBMI.
var HasAVX512 = HasAVX2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VBMI
