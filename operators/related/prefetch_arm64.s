#include "textflag.h"

// func prefetchTwoLines(first *byte)
TEXT ·prefetchTwoLines(SB), NOSPLIT, $0-8
	MOVD first+0(FP), R0
	PRFM (R0), PLDL1KEEP
	PRFM 64(R0), PLDL1KEEP
	RET
