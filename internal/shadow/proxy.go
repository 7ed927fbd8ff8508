package shadow

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync/atomic"
	"time"
)

// newProxy returns a handler that passes everything between the client and the original, as it
// comes. Afterwards, it hands each exchange that is wanted to mirror, which must not block.
func newProxy(original address, wanted func(*http.Request) bool, mirror func(*exchange), complaints io.Writer) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.RawQuery = "http", original.String(), r.In.URL.RawQuery
			for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
				if values, ok := r.In.Header[name]; ok {
					r.Out.Header[name] = values
				}
			}
		},
		Transport: &tap{&http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 256}, wanted, mirror},
		ErrorLog:  log.New(complaints, "nprog-gen: ", 0),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			if !errors.Is(err, context.Canceled) {
				_, _ = io.WriteString(complaints, "nprog-gen: the original gave no answer: "+err.Error()+"\n")
			}
			w.WriteHeader(http.StatusBadGateway)
		},
	}
}

// A tap copies requests and responses as they go by.
type tap struct {
	next   http.RoundTripper
	wanted func(*http.Request) bool
	mirror func(*exchange)
}

func (t *tap) RoundTrip(r *http.Request) (*http.Response, error) {
	if !t.wanted(r) {
		return t.next.RoundTrip(r)
	}
	x := &exchange{method: r.Method, host: r.Host, url: *r.URL, header: r.Header.Clone(), twinned: make(chan struct{})}
	sent, start := &tee{head: head{limit: maxBody}}, time.Now()
	if r.Body != nil {
		r = r.WithContext(r.Context())
		sent.ReadCloser, r.Body = r.Body, sent
	}
	response, err := t.next.RoundTrip(r)
	finish := func(o observation) {
		body, whole := sent.text()
		if whole && (r.Body == nil || int64(len(body)) == r.ContentLength || sent.ended.Load()) {
			x.body, x.took, x.original = body, time.Since(start), o
			t.mirror(x)
		}
	}
	switch {
	case r.Context().Err() != nil:
	case err != nil:
		finish(observation{parts: []part{{statusPart, "none", "none: the connection was closed, as after a panic"}}})
	case response.StatusCode == http.StatusSwitchingProtocols || strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream"):
	default:
		header, received := response.Header.Clone(), &tee{ReadCloser: response.Body, head: head{limit: maxBody}}
		received.atEnd = func() {
			body, _ := received.text()
			finish(observeResponse("", response.StatusCode, header, body))
		}
		response.Body = received
	}
	return response, err
}

// A tee keeps the start of a body while it is read.
type tee struct {
	io.ReadCloser
	head
	ended atomic.Bool
	atEnd func() // may be nil
}

func (t *tee) Read(p []byte) (int, error) {
	n, err := t.ReadCloser.Read(p)
	_, _ = t.Write(p[:n])
	if err == io.EOF && !t.ended.Swap(true) && t.atEnd != nil {
		t.atEnd()
	}
	return n, err
}
