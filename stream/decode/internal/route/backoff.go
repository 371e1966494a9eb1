package route

// Backoff rests a way of reading for ever more runs while it keeps failing, so that records which defeat it cost little more.
type Backoff struct{ resting, rest int }

// Rests reports whether to sit out this run.
func (b *Backoff) Rests() bool {
	rests := b.resting > 0
	b.resting = max(b.resting-1, 0)
	return rests
}

// Review follows each attempt, which fails if it leaves most of what it tried.
func (b *Backoff) Review(left, tried int) {
	const longestRest = 64
	if 2*left > tried {
		b.resting, b.rest = b.rest, min(2*b.rest+1, longestRest)
	} else {
		b.rest = 0
	}
}
