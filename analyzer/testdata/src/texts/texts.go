package texts

import (
	"errors"
	"regexp"
	"strings"
)

const digits = `^[^ab]+`

var number = regexp.MustCompile(digits) // want `-> .\[\^ab\]\+.$` `-> .\^\[\^b\]\+.$` `-> .\^\[\^a\]\+.$` `-> .\^\[\^ab\]\*.$` `-> .\^\[\^ab\].$` `-> .\^\[\^ab\]\+\?.$`

var digit = regexp.MustCompile(`\d`) // want `\[a-z\\d\]` `\[A-Z\\d\]` `\[\\-\\d\]` `\[\\s\\d\]` `\[!#&',/:;<=>@_~\\d\]`

func F(s string) (string, error) {
	if strings.ContainsAny(s, "*?") { // want `string: "\*\?" -> "\?"` `string: "\*\?" -> "\*"`
		return s + "x", nil // want `string: "x" -> ""`
	}
	return s, errors.New("a message is left alone")
}
