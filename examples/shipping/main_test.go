package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func get(t *testing.T, grams string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	quote(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/quote?grams="+grams, nil))
	return w
}

func TestQuote(t *testing.T) {
	for grams, cents := range map[string]int{"1": 490, "2000": 490, "2001": 640, "2500": 640, "4200": 940} {
		if body := get(t, grams).Body.String(); strings.Count(body, "\n") != 1 || !strings.HasSuffix(body, fmt.Sprintf(`"cents":%d}`+"\n", cents)) {
			t.Errorf("%s grams: got %s, want %d cents", grams, body, cents)
		}
	}
}

func TestBadWeight(t *testing.T) {
	for _, grams := range []string{"", "heavy", "0", "-5"} {
		if w := get(t, grams); w.Code != http.StatusBadRequest || w.Body.String() != "grams must be a positive number\n" {
			t.Errorf("%q: got %d %s", grams, w.Code, w.Body)
		}
	}
}
