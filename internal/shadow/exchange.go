package shadow

import (
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxBody is the longest request that is mirrored, and how much of a response is compared.
const maxBody = 256 << 10

// An exchange is a request that the original has answered.
type exchange struct {
	number       int // in the order of the answers
	method, host string
	url          url.URL
	header       http.Header
	body         string

	took     time.Duration
	original observation
	// history lists the earlier requests that may have changed a server.
	history []*exchange

	// twin is what the second copy of the original has answered, if it has, once twinned is closed.
	twin    *observation
	twinned chan struct{}
}

func (x *exchange) key() string { return strconv.Itoa(x.number) }

func isSafe(method string) bool {
	return method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions
}

// signature is the same for a request that comes again in the same state.
func (x *exchange) signature() [sha256.Size]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %d", x.method, x.host, x.url.RequestURI(), x.header, x.body, len(x.history)))
}

// send makes the request again. It follows no redirect, so it goes nowhere but to the address.
func (x *exchange) send(ctx context.Context, transport *http.Transport, to address) (observation, error) {
	r, err := http.NewRequestWithContext(ctx, x.method, "http://"+to.String(), strings.NewReader(x.body))
	if err != nil {
		return observation{}, err
	}
	target := x.url
	target.Host, r.URL, r.Host, r.Header = to.String(), &target, x.host, x.header
	response, err := transport.RoundTrip(r)
	if err != nil {
		return observation{}, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody))
	return observeResponse(x.key(), response.StatusCode, response.Header, string(body)), err
}

// The parts of a response.
const statusPart, bodyPart, headerPart = "status", "body", "header "

func observeResponse(key string, status int, header http.Header, body string) observation {
	if header.Get("Content-Encoding") == "gzip" {
		if r, err := gzip.NewReader(strings.NewReader(body)); err == nil {
			plain, _ := io.ReadAll(io.LimitReader(r, 4*maxBody)) // it may have been cut short
			body = string(plain)
		}
	}
	o := observation{key, []part{{name: statusPart, text: strconv.Itoa(status)}, {name: bodyPart, text: body}}}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		if !slices.Contains([]string{"Date", "Content-Length", "Connection", "Keep-Alive"}, name) {
			o.parts = append(o.parts, part{name: headerPart + name, text: strings.Join(header[name], "\n")})
		}
	}
	return o
}
