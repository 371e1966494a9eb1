package bitmap

// Lanes holds one number for each of several rows, and fills one cache line.
type Lanes = [8]float64

// Step sets one Lanes to a·b + c of three others. It holds their places as offsets in numbers.
type Step = struct{ to, a, b, c uint32 }

const laneCount = uint32(len(Lanes{}))

// NewStep returns the step over the Lanes with the given indexes. The result may overwrite an operand.
func NewStep(to, a, b, c uint32) Step {
	return Step{to * laneCount, a * laneCount, b * laneCount, c * laneCount}
}

// MultiplyAdd applies the steps in order. Every Lanes that they name must exist: the vector kernel does not check.
// Products are rounded before they are added, so that all machines agree to the last bit.
func MultiplyAdd(steps []Step, values []Lanes) {
	if HasAVX2 {
		multiplyAddAVX2(steps, values)
	} else {
		multiplyAddPortable(steps, values)
	}
}

func multiplyAddPortable(steps []Step, values []Lanes) {
	for _, s := range steps {
		to, a, b, c := &values[s.to/laneCount], &values[s.a/laneCount], &values[s.b/laneCount], &values[s.c/laneCount]
		for i := 0; i < len(to); i += 4 {
			to[i] = float64(a[i]*b[i]) + c[i]
			to[i+1] = float64(a[i+1]*b[i+1]) + c[i+1]
			to[i+2] = float64(a[i+2]*b[i+2]) + c[i+2]
			to[i+3] = float64(a[i+3]*b[i+3]) + c[i+3]
		}
	}
}
