package broker

import (
	"net"
	"sync/atomic"
	"time"
)

// patientListener's connections hide a client's death until its last request is answered, as Kafka's do. kfake starts
// a group member's session timer only if it can answer the member, so one that died while joining would never expire.
type patientListener struct{ net.Listener }

func (l patientListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &patientConn{Conn: conn, settled: make(chan struct{}, 1)}, nil
}

type patientConn struct {
	net.Conn
	closed  atomic.Bool
	asked   atomic.Bool   // a request is unanswered
	settled chan struct{} // signals that asked has become false
}

func (c *patientConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if err == nil {
		c.asked.Store(true)
		return n, nil
	}
	_ = c.Conn.Close()
	const longest = 10 * time.Minute // A write with acks=0 is never answered.
	for giveUp := time.After(longest); c.asked.Load() && !c.closed.Load(); {
		select {
		case <-c.settled:
		case <-giveUp:
			return n, err
		}
	}
	return n, err
}

func (c *patientConn) Write(p []byte) (int, error) {
	c.settle()
	return c.Conn.Write(p)
}

func (c *patientConn) Close() error {
	c.closed.Store(true)
	c.settle()
	return c.Conn.Close()
}

func (c *patientConn) settle() {
	c.asked.Store(false)
	select {
	case c.settled <- struct{}{}:
	default:
	}
}
