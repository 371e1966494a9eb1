package verdict

import (
	"time"

	"pacstream/engine/confidence"
	"pacstream/engine/wire"
	"pacstream/schemas"
)

// instant is a time in a third of the room, and with no pointer: microseconds since the zero time.
type instant int64

var zeroMicros = time.Time{}.UnixMicro()

func instantOf(t time.Time) instant { return instant(t.UnixMicro() - zeroMicros) }

func (i instant) time() time.Time { return time.UnixMicro(int64(i) + zeroMicros).UTC() }

// mark is a point in a group's stream, with the totals up to it.
type mark struct {
	Counts                   // as weighed: without knowledge while that is distrusted
	contradictions, rejected int64
	total                    int64 // the monitor's records
	time                     instant
}

func (m mark) Since(earlier mark) confidence.Evidence {
	m.subtract(&earlier.Counts)
	return m.evidence()
}

func (m *mark) code(c *wire.Codec) { m.codeNear(c, &mark{}) }

// codeNear codes a mark by its differences from another, which are small numbers.
func (m *mark) codeNear(c *wire.Codec, near *mark) {
	own, other := m.numbers(), near.numbers()
	for i := range own {
		own[i] -= other[i]
	}
	wire.Row(c, own[:])
	if !c.Reading() {
		return
	}
	for i := range own {
		own[i] += other[i]
	}
	m.Proved, m.Refuted, m.Unknown, m.OutOfScope, m.MayFail, m.MayPass, m.fraction = own[0], own[1], own[2], own[3], own[4], own[5], own[6]
	m.contradictions, m.rejected, m.total, m.time = own[7], own[8], own[9], instant(own[10])
}

func (m *mark) numbers() [11]int64 {
	return [...]int64{m.Proved, m.Refuted, m.Unknown, m.OutOfScope, m.MayFail, m.MayPass, m.fraction, m.contradictions, m.rejected, m.total, int64(m.time)}
}

// certificate is a finding about the window between two marks.
type certificate struct {
	blockedBy     []string
	finding       confidence.Finding
	from, to      mark
	validity      schemas.Validity
	elapsed       time.Duration
	lastPeriod    schemas.Outcomes // of a violation
	way, premises int              // how it was reached, and on how many of the claim's premises
}

// noCertificate is shared by all the groups that have never had one, and so is never written to.
var noCertificate = &certificate{}

// keep puts a certificate in one of a group's places for them.
func keep(place **certificate, cert *certificate) {
	if *place == noCertificate {
		*place = new(certificate)
	}
	**place = *cert
}

func (cert *certificate) issued() bool { return cert.to.total > 0 || cert.to.InScope() > 0 }

func (cert *certificate) lapse() {
	if cert.finding != confidence.Undecided {
		cert.finding = confidence.Undecided
	}
}

func (cert *certificate) window() schemas.Window {
	return schemas.Window{
		From: cert.from.time.time(), To: cert.to.time.time(), Outcomes: cert.to.minus(cert.from.Counts).Outcomes,
		Contradictions: cert.to.contradictions - cert.from.contradictions, Rejected: cert.to.rejected - cert.from.rejected,
	}
}

func (cert *certificate) code(c *wire.Codec) {
	issued := cert.issued()
	c.Bool(&issued)
	if issued {
		cert.codeIssued(c)
	}
}

func (cert *certificate) codeIssued(c *wire.Codec) {
	wire.Int(c, &cert.finding)
	c.Require(cert.finding <= confidence.CannotTell)
	cert.to.code(c)
	cert.from.codeNear(c, &cert.to)
	c.Float(&cert.validity.Low)
	c.Float(&cert.validity.High)
	wire.Slice(c, &cert.blockedBy, wire.Text)
	wire.Int(c, &cert.elapsed)
	wire.Int(c, &cert.way)
	wire.Int(c, &cert.premises)
	c.Require(cert.premises >= 0)
	if c.Since(wire.Guarded) && cert.finding == confidence.Violated {
		c.Ints(&cert.lastPeriod.Proved, &cert.lastPeriod.Refuted, &cert.lastPeriod.Unknown)
	}
}

// codeKept codes one of a group's places for a certificate.
func codeKept(c *wire.Codec, place **certificate) {
	issued := (*place).issued()
	c.Bool(&issued)
	if !issued {
		return
	}
	if *place == noCertificate {
		*place = new(certificate)
	}
	(*place).codeIssued(c)
}
