package shadow

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestCredentialsStayOutOfAlarms(t *testing.T) {
	x := &exchange{
		method: "POST", url: url.URL{Path: "/in", RawQuery: "author=kept1&access_token=hush%201&code=hush2&tenant=hush3"},
		header: http.Header{
			"Authorization": {"Basic dXNlcjpodXNoNA=="}, "Cookie": {"a=hush5; b=hush6"}, "X-Api-Key": {"hush7"}, "X-Feature": {"kept2"},
			"Referer": {"http://example.test/?sig=hush8&page=kept3"}, "Content-Type": {"application/json"},
		},
		body: `{"user": {"name": "kept4", "password": "hush9\"x"}, "next": "/?token=hush10", "tokens": ["hush11", "hush12"], "code": "kept5"}`,
	}
	r := newRedactor([]string{"tenant"}, x)
	all := strings.Join([]string{
		r.requestLine(x), r.input(x), r.part(headerPart+"Set-Cookie", "s=hush13"),
		r.part(bodyPart, `hush 1, hush2, hush3, hush4, hush5, hush6, hush7, dXNlcjpodXNoNA==, {"refresh_token":"hush14"} kept6`),
	}, "\n")
	if strings.Contains(all, "hush") || strings.Contains(all, "dXNl") || strings.Count(all, "kept") != 6 {
		t.Errorf("a credential is left, or something else has gone:\n%s", all)
	}
	x.header.Set("Content-Type", "text/xml")
	if input := r.input(x); strings.Contains(input, "kept4") {
		t.Errorf("a body of an unknown form is kept:\n%s", input)
	}
}

func FuzzRedact(f *testing.F) {
	f.Add(`{"a":["b="`, "x=1")
	f.Fuzz(func(t *testing.T, before, after string) {
		r := newRedactor(nil, &exchange{header: http.Header{"Authorization": {"Bearer HUSH-HUSH"}}})
		if got := r.text(before + "HUSH-HUSH" + after); strings.Contains(got, "HUSH-HUSH") {
			t.Errorf("the token is left in %q", got)
		}
	})
}
