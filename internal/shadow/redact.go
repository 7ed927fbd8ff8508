package shadow

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const redacted = "[redacted]"

var (
	credential = regexp.MustCompile(`(?i)auth($|[^o]|ori[sz])|cookie|token|secret|pass(w|ph|c|$)|pwd|session|signature|credential|jwt|bearer|[cx]srf|(^|[^a-z])(key|sig|sid|otp|pin)$|(api|access|private).?key`)
	// field matches a name and its value in a query, a form, JSON or a cookie.
	field = regexp.MustCompile(`([\w.%\[\]-]+)("\s*:\s*|=)("(?:[^"\\]|\\.)*"?|\[[^\]]*\]?|[^&\s;,"{}<>?]*)`)
)

// A redactor keeps the credentials of some requests out of a text.
type redactor struct {
	names   []string // of further headers and fields that hold one
	secrets []string // the longest first
}

// shortestSecret is the length below which a value is hidden only where its name stands beside it.
const shortestSecret = 4

func newRedactor(names []string, exchanges ...*exchange) *redactor {
	r := &redactor{names: names}
	add := func(value string) {
		plain, _ := url.QueryUnescape(value)
		for _, form := range []string{value, plain, url.QueryEscape(value)} {
			if form = strings.Trim(form, `"`); len(form) >= shortestSecret {
				r.secrets = append(r.secrets, form)
			}
		}
	}
	for _, x := range exchanges {
		for name, values := range x.header {
			for _, value := range values {
				if r.isSensitive(name) {
					for _, secret := range secretsIn(name, value) {
						add(secret)
					}
				}
			}
		}
		for _, match := range field.FindAllStringSubmatch(x.url.RawQuery+"\n"+x.body, -1) {
			if r.hides(match) {
				add(match[3])
			}
		}
	}
	slices.SortFunc(r.secrets, func(a, b string) int { return len(b) - len(a) })
	return r
}

// secretsIn lists the forms in which a server may repeat the value of a header.
func secretsIn(name, value string) []string {
	secrets := []string{value}
	if _, token, ok := strings.Cut(value, " "); ok && name != "Cookie" {
		pair, _ := base64.StdEncoding.DecodeString(token) // if it is Basic
		_, password, _ := strings.Cut(string(pair), ":")
		return append(secrets, token, password)
	}
	for cookie := range strings.SplitSeq(value, ";") {
		_, value, _ := strings.Cut(cookie, "=")
		secrets = append(secrets, value)
	}
	return secrets
}

func (r *redactor) isSensitive(name string) bool {
	return credential.MatchString(name) || slices.ContainsFunc(r.names, func(own string) bool { return strings.EqualFold(own, name) })
}

// hides reports whether a match of field holds a credential. In a query, "code" is that of OAuth.
func (r *redactor) hides(match []string) bool {
	return match[3] != "" && (r.isSensitive(match[1]) || match[1]+match[2] == "code=")
}

func (r *redactor) text(text string) string {
	text = field.ReplaceAllStringFunc(text, func(pair string) string {
		match := field.FindStringSubmatch(pair)
		switch {
		case match == nil:
			return pair
		case !r.hides(match): // its value may be a URL, or JSON in a string
			return match[1] + match[2] + r.inside(match[3])
		case match[3][0] == '"':
			return match[1] + match[2] + `"` + redacted + `"`
		}
		return match[1] + match[2] + redacted
	})
	for _, secret := range r.secrets {
		text = strings.ReplaceAll(text, secret, redacted)
	}
	return text
}

func (r *redactor) inside(value string) string {
	if value == "" || value[0] != '"' && value[0] != '[' {
		return value
	}
	return value[:1] + (&redactor{names: r.names}).text(value[1:])
}

// part cleans one part of a response.
func (r *redactor) part(name, text string) string {
	if header, ok := strings.CutPrefix(name, headerPart); ok && text != "" && r.isSensitive(header) {
		return redacted
	}
	return r.text(text)
}

func (r *redactor) requestLine(x *exchange) string {
	return x.method + " " + r.text(x.url.RequestURI())
}

// input spells the headers and the body of a request. A body is kept only in a form whose fields are understood.
func (r *redactor) input(x *exchange) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(x.header)) {
		for _, value := range x.header[name] {
			if !slices.Contains([]string{"User-Agent", "Accept-Encoding", "Content-Length"}, name) && value != "*/*" {
				fmt.Fprintf(&text, "%s: %s\n", name, r.part(headerPart+name, value))
			}
		}
	}
	switch kind := x.header.Get("Content-Type"); {
	case x.body == "":
	case strings.Contains(kind, "json") || strings.Contains(kind, "urlencoded"):
		text.WriteString("\n" + r.text(x.body))
	default:
		fmt.Fprintf(&text, "\n(%d bytes of %s)", len(x.body), cmp.Or(kind, "no stated type"))
	}
	return clip(text.String())
}
