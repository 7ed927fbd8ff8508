//go:build go1.22

package value

import (
	"bytes"
	"unicode/utf8"
)

// A Run is a piece of text, repeated.
type Run struct {
	Text  []byte
	Times int
}

// LongRun is the number of equal characters from which a person would write a call of Repeat.
const LongRun = 24

// Runs splits text into characters, and joins those that are repeated LongRun times or more.
func Runs(text []byte) (runs []Run) {
	for len(text) > 0 {
		_, n := utf8.DecodeRune(text)
		run := Run{text[:n], 1}
		for bytes.HasPrefix(text[run.Times*n:], run.Text) {
			run.Times++
		}
		if run.Times < LongRun {
			run.Times = 1
		}
		runs, text = append(runs, run), text[run.Times*n:]
	}
	return runs
}

// Join is the inverse of Runs.
func Join(runs []Run) []byte {
	text := []byte{}
	for _, run := range runs {
		text = append(text, bytes.Repeat(run.Text, run.Times)...)
	}
	return text
}
