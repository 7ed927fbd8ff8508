package report

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/nprog/nprog/internal/finding"
)

// A Style says how to show things.
type Style struct {
	Color   bool
	Verbose bool // shorten nothing
}

// A page is a text being put together.
type page struct {
	Style
	strings.Builder
}

const (
	red   = "31"
	green = "32"
)

func (p *page) line(format string, args ...any) { fmt.Fprintf(&p.Builder, format+"\n", args...) }

func (p *page) section(title string, lines []string) {
	if len(lines) > 0 {
		p.line("%s\n  %s\n", p.bold(title), strings.Join(lines, "\n  "))
	}
}

func (p *page) paint(code, text string) string {
	if !p.Color || code == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func (p *page) bold(text string) string  { return p.paint("1", text) }
func (p *page) faint(text string) string { return p.paint("2", text) }

// clean keeps the user's text from acting on the terminal.
func clean(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Error formats work that could not be done.
func Error(e finding.Error) string {
	lines := strings.Split(strings.TrimPrefix(e.Package+": "+e.Message, ": "), "\n")
	for i, line := range lines {
		lines[i] = clean(strings.ReplaceAll(strings.TrimSuffix(line, "\r"), "\t", "    "))
	}
	return strings.Join(lines, "\n")
}

// short fits code into part of a line.
func short(code string) string {
	const most = 56
	runes := []rune(clean(strings.Join(strings.Fields(code), " ")))
	if len(runes) > most {
		return string(runes[:most-3]) + "..."
	}
	return string(runes)
}

func place(p finding.Place) string { return fmt.Sprintf("%s:%d:%d:", clean(p.File), p.Line, p.Column) }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
