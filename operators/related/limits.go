package related

import (
	"fmt"
	"slices"

	"pacstream/operators"
	"pacstream/schemas/spec"
)

// A place is a record's position as one number, which orders the records of equal time: in topics by offset and then
// by partition, and in files by file and then by line. An origin is the number of a partition or a file.
const (
	offsetBits    = 43
	originBits    = 20
	partitionBits = 14
	// MostTopics is how many a source may have.
	MostTopics = 1 << (originBits - partitionBits)
	// MostPartitions is how many a topic may have.
	MostPartitions = 1 << partitionBits
)

// Origins numbers the files, or else the partitions, of one source.
type Origins struct {
	Names []string
	Files bool
}

// Of returns the origin of a partition of the topic with some index, or of the file with that index.
func (o *Origins) Of(name, partition int) int {
	if o.Files {
		return name
	}
	return partition*MostTopics + name
}

func (o *Origins) place(origin int, offset int64) uint64 {
	if o.Files {
		return uint64(origin)<<offsetBits | uint64(offset)
	}
	return uint64(offset)<<originBits | uint64(origin)
}

func (o *Origins) split(place uint64) (origin int, offset int64) {
	if o.Files {
		return int(place >> offsetBits), int64(place & (1<<offsetBits - 1))
	}
	return int(place & (1<<originBits - 1)), int64(place >> originBits)
}

func (o *Origins) source(origin int) operators.Source {
	if o.Files {
		return operators.Source{Name: o.Names[origin], Partition: operators.NoPartition}
	}
	return operators.Source{Name: o.Names[origin%MostTopics], Partition: origin / MostTopics}
}

// Static reports whether a monitor on Kafka reads the source from its file.
func (s *Source) Static() bool { return len(s.Rules.Input.Topics) == 0 }

func (s *Source) at() spec.Text {
	if s.Name == "" {
		return s.Rules.Place("input.topics")
	}
	return s.Rules.Input.Name
}

// CheckTopics refuses the sources that cannot be read from Kafka.
func (p *Plan) CheckTopics() error {
	readers := map[string]bool{}
	for _, s := range p.Sources {
		settings, at := s.Rules.Input, s.at()
		switch {
		case !s.Used:
			continue
		case len(settings.Topics) > MostTopics:
			return at.Errorf("rules across records read at most %d topics from one source", MostTopics)
		case s.Static() && (settings.File == "" || len(settings.Key) == 0 || settings.Time != nil):
			return at.Errorf("on Kafka a source needs topics, or else a file and a key with no time")
		}
		for _, topic := range settings.Topics {
			if readers[topic] {
				return at.Errorf("the topic %q is read twice; relate its records through one source, or through the input by leaving out from", topic)
			}
			readers[topic] = true
		}
	}
	return p.each(func(c *collection) error {
		if p.Sources[c.source].Static() && !c.table {
			return fmt.Errorf("%s: the rows of a file have no time, so %s can have no before or after", c.place(), c.name)
		}
		return nil
	})
}

// CheckStream also refuses what could grow without end.
func (p *Plan) CheckStream() error {
	if err := p.CheckTopics(); err != nil {
		return err
	}
	for _, s := range p.Sources {
		if i := slices.IndexFunc(s.Rules.Input.Topics, spec.IsPattern); s.Used && i >= 0 {
			return s.at().Errorf("rules across records must know every topic that they wait for, so list those of %s by name", s.Rules.Input.Topics[i])
		}
	}
	return p.each(func(c *collection) error {
		if c.before == unbounded || c.after == unbounded {
			return fmt.Errorf("%s: on a stream %s needs a duration, such as 24h; only a file may do without", c.place(), c.name)
		}
		return nil
	})
}

// CheckFiles refuses the windows between two sources of which one has no time.
func (p *Plan) CheckFiles() error {
	return p.each(func(c *collection) error {
		timed := p.Sources[Input].Rules.Input.Time != nil && p.Sources[c.source].Rules.Input.Time != nil
		if timed || c.source == Input || c.table || c.before == unbounded && c.after == unbounded {
			return nil
		}
		return c.at.Errorf("in files, %s needs time in both input and the source %s; or write before: all and after: all", c.name, p.Sources[c.source].Name)
	})
}

func (p *Plan) each(check func(*collection) error) error {
	for _, j := range p.Joins {
		for _, c := range j.collections {
			if err := check(c.collection); err != nil {
				return err
			}
		}
	}
	return nil
}

// Reach is how far before a record, in microseconds, the rules look into a source.
func (p *Plan) Reach(source int) (reach int64) {
	_ = p.each(func(c *collection) error {
		if c.source == source {
			reach = max(reach, c.before)
		}
		return nil
	})
	return reach
}
