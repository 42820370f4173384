package harness

import (
	"io"
	"net"
	"sync"
	"testing"
)

// A proxy passes TCP connections on, and can hold up all their traffic.
type proxy struct {
	address string
	gate    sync.RWMutex
}

func startProxy(t testing.TB, target string) *proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	p := &proxy{address: listener.Addr().String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client, target)
		}
	}()
	return p
}

func (p *proxy) serve(client net.Conn, target string) {
	server, err := net.Dial("tcp", target)
	if err != nil {
		_ = client.Close()
		return
	}
	go p.pass(client, server)
	p.pass(server, client)
}

func (p *proxy) pass(to, from net.Conn) {
	defer to.Close()
	_, _ = io.Copy(gatedWriter{to, &p.gate}, from)
}

// hold stops all traffic until release is called.
func (p *proxy) hold() (release func()) {
	p.gate.Lock()
	return sync.OnceFunc(p.gate.Unlock)
}

type gatedWriter struct {
	to   io.Writer
	gate *sync.RWMutex
}

func (w gatedWriter) Write(p []byte) (int, error) {
	w.gate.RLock()
	defer w.gate.RUnlock()
	return w.to.Write(p)
}
