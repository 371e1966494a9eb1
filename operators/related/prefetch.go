package related

// The state is far larger than the processor's cache, so each search would wait for memory once or twice. The functions
// here ask for that memory a few rows ahead. They go by a row's first key, which is mostly that of all its parts, and
// change no result.

// aheadBytes is some eight rows.
const aheadBytes = 256

func (x *index) prefetch(k key) { prefetchTwoLines(&x.bucket(x.home(k)).tags[0]) }

func (s *Joiner) prefetchRun(r *run) {
	if far := r.to + 2*aheadBytes; far < len(r.data) && far%128 < r.to-r.from { // Many runs are read by turns, which the processor does not foresee.
		prefetchTwoLines(&r.data[far])
	}
	for r.ahead = max(r.ahead, r.to); r.ahead < min(r.to+aheadBytes, len(r.data)); {
		row := r.data[r.ahead:]
		h := header(wordAt(row))
		r.ahead += h.rowLength()
		if h.bodyAt()+keyBytes >= h.rowLength() {
			continue
		}
		k := keyAt(row[h.bodyAt()+1:])
		for i, m := range s.members {
			if s.deadline == 0 || s.collections[i].source == r.source {
				m.index.prefetch(k)
			}
		}
	}
}

// prefetchPending is for the records that wait for their deadline. They mostly find a member, so it asks for that too,
// once the bucket has come.
func (s *Joiner) prefetchPending(block []byte) {
	for stage := range s.ahead {
		at, until := max(s.ahead[stage], s.nextPending), min(s.nextPending+(2-stage)*aheadBytes, len(block))
		for at < until {
			body, rest := cutSized(block[at+pendingBodyAt:])
			at = len(block) - len(rest)
			for i := 0; i < len(s.members) && len(body) > keyBytes; i++ {
				if k := keyAt(body[1:]); stage == 0 {
					s.members[i].index.prefetch(k)
				} else {
					s.members[i].prefetchEntry(k)
				}
			}
		}
		s.ahead[stage] = at
	}
}

func (m *members) prefetchEntry(k key) {
	at := m.index.home(k)
	b := m.index.bucket(at)
	if b.matches(k) == 0 {
		b = m.index.bucket(m.index.after(at))
	}
	if matches := b.matches(k); matches != 0 {
		if reference := m.index.reference(b, firstPosition(matches), k); reference >= m.start() {
			prefetchTwoLines(&m.at(reference)[0])
		}
	}
}
