package contract

import (
	"go/ast"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/nprog/nprog/internal/directive"
)

// checkSpelling reports the comments that are meant as directives, and are not quite.
func (s *Set) checkSpelling(file *ast.File) {
	shape := regexp.MustCompile(`^(?://|/\*)( *)([\pL-]{4,9})( ?: *|[ .;_])(\pL+):?(\s|\(|\*/|$)`)
	for _, group := range file.Comments {
		for _, c := range group.List {
			verb, args, honoured := directive.Parse(c.Text)
			if honoured && slices.Contains(verbs(), verb) {
				if exact := "//nprog:" + verb; !strings.HasPrefix(c.Text, exact) {
					s.errorf(c.Pos(), "write %s in just this way, so that gofmt and go doc take it for a directive", exact).SuggestedFixes = respell(c, verb, args)
					s.demote()
				}
				continue
			}
			match, meant := shape.FindStringSubmatchIndex(c.Text), ""
			if match != nil {
				part := func(i int) string { return c.Text[match[2*i]:match[2*i+1]] }
				prefix := strings.TrimSuffix(strings.ToLower(part(2)), "-gen")
				// After a space, only the colon tells a directive from a sentence.
				prose := part(1) != "" && (!strings.Contains(part(3), ":") || prefix != "nprog")
				if meant = nearestVerb(part(4)); prose || distance(prefix, "nprog") > 1 || prefix != "nprog" && meant != part(4) {
					meant = ""
				}
				args = strings.TrimSpace(strings.TrimPrefix(c.Text[match[9]:], ":"))
			}
			switch {
			case meant != "":
				s.errorf(c.Pos(), "this is not a directive, and has no effect; did you mean //nprog:%s?", meant).SuggestedFixes = respell(c, meant, args)
			case honoured && strings.HasPrefix(c.Text, "//nprog:"):
				s.errorf(c.Pos(), "there is no directive //nprog:%s; there are %s", verb, strings.Join(verbs(), ", "))
			}
		}
	}
}

// nearestVerb returns the verb that a word is likely to stand for, or "".
func nearestVerb(word string) string {
	word = strings.ToLower(word)
	synonyms := map[string]Kind{"pre": Requires, "precondition": Requires, "post": Ensures, "postcondition": Ensures, "inv": Invariant, "check": Assert, "assertion": Assert}
	best := slices.MinFunc(verbs(), func(a, b string) int { return distance(word, a) - distance(word, b) })
	if distance(word, best) > 1+len(best)/7 {
		return string(synonyms[word])
	}
	return best
}

// distance counts the letters to add, drop, change or swap.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if d[i][j] = max(i, j); i == 0 || j == 0 {
				continue
			}
			if d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1]); a[i-1] == b[j-1] {
				d[i][j] = d[i-1][j-1]
			}
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}

// respell suggests a directive in the place of a comment. A block comment may have code after it, and gets no suggestion.
func respell(c *ast.Comment, verb, args string) []analysis.SuggestedFix {
	if strings.HasPrefix(c.Text, "/*") {
		return nil
	}
	return Fix("Write //nprog:"+verb, c.Pos(), c.End(), strings.TrimSpace("//nprog:"+verb+" "+args))
}
