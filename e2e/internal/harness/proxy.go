package harness

import (
	"bytes"
	"net"
	"sync/atomic"
	"testing"
	"time"
)

// A lag is a delay that a test changes while other goroutines obey it.
type lag struct{ nanos atomic.Int64 }

// forever is a lag that outlasts any test.
const forever = time.Hour

func (l *lag) set(d time.Duration) { l.nanos.Store(int64(d)) }
func (l *lag) get() time.Duration  { return time.Duration(l.nanos.Load()) }

// A route says how long a connection's data is now under way, in each direction.
// It is told the connection's first bytes, which may show who made it.
type route func(opening []byte) time.Duration

// startProxy passes the TCP connections to address on to target, as a network
// would: late, but whole and in order. The client must speak first.
func startProxy(t testing.TB, address, target string, delay route) {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go connect(client, target, delay)
		}
	}()
}

func connect(client net.Conn, target string, delay route) {
	defer client.Close()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	requests := receive(client)
	opening := <-requests
	current := func() time.Duration { return delay(opening.data) }
	opening.deliver(server, current)
	go pass(server, requests, current)
	pass(client, receive(server), current)
}

// A packet is what one read gave.
type packet struct {
	data []byte
	sent time.Time
}

// receive reads from a connection until it ends.
func receive(from net.Conn) <-chan packet {
	const mostUnderWay = 4096
	packets := make(chan packet, mostUnderWay)
	go func() {
		defer close(packets)
		buffer := make([]byte, 64<<10)
		for {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			packets <- packet{bytes.Clone(buffer[:n]), time.Now()}
		}
	}()
	return packets
}

func pass(to net.Conn, packets <-chan packet, delay func() time.Duration) {
	defer to.Close()
	for p := range packets {
		p.deliver(to, delay)
	}
}

// deliver asks for the delay again while it waits, since the test may shorten it.
func (p packet) deliver(to net.Conn, delay func() time.Duration) {
	for time.Since(p.sent) < delay() {
		time.Sleep(5 * time.Millisecond)
	}
	_, _ = to.Write(p.data) // The other direction sees a broken connection too, and ends it.
}
