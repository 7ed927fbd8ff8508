package source_test

import (
	"go/parser"
	"go/types"
	"strings"
	"testing"

	"github.com/nprog/nprog/internal/source"
)

func TestOneLine(t *testing.T) {
	for code, want := range map[string]string{
		"a / b":                          "a / b",
		"if a { // why\n\tb()\n\tc++\n}": "if a { b(); c++ }",
		"f(\r\n\t1, /* one */\r\n)":      "f(1, )",
		"x.\n\ty(`a\r\nb`) + 1":          `x.y("a\nb") + 1`,
	} {
		if got := source.OneLine(code); got != want {
			t.Errorf("OneLine(%q) = %q, want %q", code, got, want)
		}
	}
}

func FuzzOneLine(f *testing.F) {
	f.Add("f(\n1, // one\n) / /* x\n */ - -y")
	f.Add("[]T{\n{a: 'x'},\n}[0]")
	f.Fuzz(func(t *testing.T, code string) {
		line := source.OneLine(code)
		before, err := parser.ParseExpr(code)
		if err != nil || strings.Contains(code, "`") {
			return
		}
		after, err := parser.ParseExpr(line)
		if err != nil || strings.Contains(line, "\n") || types.ExprString(before) != types.ExprString(after) {
			t.Errorf("OneLine(%q) = %q (%v)", code, line, err)
		}
	})
}

func TestPlainRestores(t *testing.T) {
	for _, text := range []string{"a\nb\n", "a\r\nb", source.BOM + "a\r\n", ""} {
		plain, restore := source.Plain([]byte(text))
		if got := string(restore(plain)); got != text || strings.ContainsAny(string(plain), "\r"+source.BOM) {
			t.Errorf("%q became %q and then %q", text, plain, got)
		}
	}
}
