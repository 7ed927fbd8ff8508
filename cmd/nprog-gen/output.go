package main

import (
	"bytes"
	"encoding/json"
	"flag"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/report"
)

// An output is how the user wants a report.
type output struct{ json, verbose bool }

func bindOutput(set *flag.FlagSet) *output {
	var out output
	set.BoolVar(&out.json, "json", false, "print one JSON document")
	set.BoolVar(&out.verbose, "v", false, "shorten nothing in the report")
	return &out
}

func (out *output) print(c console, document any, text func(report.Style) string) error {
	if out.json {
		return c.printJSON(document)
	}
	return c.print(text(c.style(out.verbose)))
}

func (c console) printJSON(document any) error {
	text, err := encodeJSON(document)
	if err != nil {
		return err
	}
	return c.print(string(text))
}

func encodeJSON(document any) ([]byte, error) {
	var text bytes.Buffer
	out := json.NewEncoder(&text)
	out.SetEscapeHTML(false)
	out.SetIndent("", " ")
	err := out.Encode(document)
	return text.Bytes(), err
}

// statusOf prints the errors of a report.
func (c console) statusOf(errors []finding.Error) int {
	for _, e := range errors {
		c.complain(e)
	}
	if len(errors) > 0 {
		return exitIncomplete
	}
	return exitDone
}
