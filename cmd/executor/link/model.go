package link

import (
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"sync/atomic"

	"pisetup/cmd/executor/wire"
)

// AttachPath is where a Relay takes its link.
const AttachPath = "/.pisetup/link"

// ServeModel is the host's end of the model link. It returns when conn ends.
func ServeModel(conn io.ReadWriteCloser, h http.Handler) error { return serve(conn, h) }

// Relay is the container's end of the model link: a handler that sends each
// request on to the host. Requests wait until the link is attached.
type Relay struct {
	// Attached and Ended are closed when the link comes and when it goes.
	Attached, Ended chan struct{}

	token  string
	taken  atomic.Bool
	client *http.ClientConn
}

// NewRelay returns a Relay that takes one link, from a caller that has the token.
func NewRelay(token string) *Relay {
	return &Relay{Attached: make(chan struct{}), Ended: make(chan struct{}), token: token}
}

func (l *Relay) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == AttachPath {
		l.attach(w, r)
		return
	}
	select {
	case <-l.Attached:
	case <-r.Context().Done():
		return
	}
	// A reply may start before the request has been read to its end.
	_ = http.NewResponseController(w).EnableFullDuplex()
	proxy := httputil.ReverseProxy{
		Rewrite:       func(p *httputil.ProxyRequest) { p.Out.URL.Scheme, p.Out.URL.Host = "http", r.Host },
		Transport:     l.client,
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0), // stderr is Pi's terminal
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, "pisetup: the link to the host failed: "+err.Error(), http.StatusBadGateway)
		},
	}
	proxy.ServeHTTP(w, r)
}

func (l *Relay) attach(w http.ResponseWriter, r *http.Request) {
	if !wire.Authorised(w, r, l.token) {
		return
	}
	if l.taken.Swap(true) {
		http.Error(w, "the link is already attached", http.StatusConflict)
		return
	}
	defer close(l.Ended)
	stream, ok := wire.Accept(w, r)
	if !ok {
		return
	}
	conn := newConn(stream)
	defer conn.Close()
	var err error
	if l.client, err = dial(conn); err == nil {
		close(l.Attached)
		<-conn.ended
	}
}
