package main

import (
	"pacstream/operators/wording"
	"pacstream/stream/rulesfile"
)

// share is a flag that is typed as in a rules file: 30% or 0.3.
type share float64

func (s *share) Set(text string) error {
	value, err := rulesfile.ParseShare(text)
	*s = share(value)
	return err
}

func (s *share) String() string {
	if *s == 0 {
		return ""
	}
	return wording.Percent(float64(*s))
}

func (*share) Type() string { return "share" }
