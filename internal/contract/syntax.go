package contract

import (
	"fmt"
	"go/scanner"
	"go/token"
	"strings"
)

// MaxClause is the most bytes that a clause may have, which also bounds its nesting.
const MaxClause = 2000

// A Form is a way in which a clause goes beyond Go.
type Form int

// The forms.
const (
	Plain   Form = iota
	Implies      // A ==> B
	Forall       // forall k, v := range X: B
	Exists       // exists k, v := range X: B
	Entry        // old(X)
	Let          // a short variable declaration, and B; only the clause of an inverse has it
)

const letKeyword = "nprogLet"

// An Error is what is wrong with a clause, at an offset in its text.
type Error struct {
	Offset  int
	Message string
}

// A translation is a clause as a Go expression.
type translation struct {
	text  string // without a comment at its end
	code  []byte
	from  []int        // for each byte of code, the offset in text that it stands for
	forms map[int]Form // by the offset in code of the parenthesis around each
}

type lexeme struct {
	tok        token.Token
	start, end int
	match      int // the index of the bracket that closes it; else its own
}

type translator struct {
	translation
	tokens  []lexeme
	err     *Error
	derived bool
}

// translate takes a Let only in a text that is derived, and not the user's.
func translate(text string, derived bool) (translation, *Error) {
	t := &translator{derived: derived, translation: translation{text: text, forms: map[int]Form{}}}
	if len(text) > MaxClause {
		t.fail(MaxClause, "the clause is longer than %d bytes; split it, or move some of it to a function", MaxClause)
	} else if t.scan(); t.err == nil {
		t.condition(0, len(t.tokens))
	}
	return t.translation, t.err
}

func (t *translator) fail(offset int, format string, args ...any) {
	if t.err == nil {
		t.err = &Error{offset, fmt.Sprintf(format, args...)}
	}
}

func (t *translator) scan() {
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(t.text))
	s.Init(file, []byte(t.text), func(at token.Position, message string) { t.fail(at.Offset, "%s", message) }, 0)
	var open []int
	for pos, tok, lit := s.Scan(); tok != token.EOF && lit != "\n" && t.err == nil; pos, tok, lit = s.Scan() {
		if lit == "" {
			lit = tok.String()
		}
		i, start := len(t.tokens), file.Offset(pos)
		t.tokens = append(t.tokens, lexeme{tok, start, start + len(lit), i})
		switch tok {
		case token.LPAREN, token.LBRACK, token.LBRACE:
			open = append(open, i)
		case token.RPAREN, token.RBRACK, token.RBRACE:
			if len(open) == 0 || t.tokens[open[len(open)-1]].tok != tok-token.RPAREN+token.LPAREN {
				t.fail(start, "this %s closes nothing", tok)
				return
			}
			t.tokens[open[len(open)-1]].match, open = i, open[:len(open)-1]
		case token.ASSIGN:
			if len(open) == 0 {
				t.fail(start, "%s", map[bool]string{true: "write an implication as ==>", false: "write == to compare"}[strings.HasPrefix(t.text[start:], "=>")])
			}
		}
	}
	if len(open) > 0 {
		t.fail(t.tokens[open[0]].start, "this %s is not closed; a clause has to fit on one line", t.tokens[open[0]].tok)
	}
	if len(t.tokens) > 0 && t.err == nil {
		t.text = t.text[:t.tokens[len(t.tokens)-1].end]
	}
}

func (t *translator) is(i int, tok token.Token) bool {
	return i < len(t.tokens) && t.tokens[i].tok == tok
}

func (t *translator) word(i int) string { return t.text[t.tokens[i].start:t.tokens[i].end] }

// offset returns where a token starts, or the text ends.
func (t *translator) offset(i int) int {
	if i < len(t.tokens) {
		return t.tokens[i].start
	}
	return len(t.text)
}

func (t *translator) emit(code string, offset int) {
	for t.code = append(t.code, code...); len(t.from) < len(t.code); {
		t.from = append(t.from, offset)
	}
}

func (t *translator) begin(form Form, code string, i int) {
	t.forms[len(t.code)] = form
	t.emit(code, t.offset(i))
}

// end emits code that closes what ends before a token.
func (t *translator) end(code string, i int) { t.emit(code, t.tokens[max(i, 1)-1].end-1) }

func (t *translator) copy(i int) {
	l := t.tokens[i]
	for at := l.start; at < l.end; at++ {
		t.emit(t.text[at:at+1], at)
	}
	if l.end < t.offset(i+1) {
		t.emit(" ", l.end-1)
	}
}

func (t *translator) binder(i int) Form {
	if !t.is(i, token.IDENT) || !t.is(i+1, token.IDENT) || t.word(i) == letKeyword && !t.derived {
		return Plain
	}
	return map[string]Form{"forall": Forall, "exists": Exists, letKeyword: Let}[t.word(i)]
}

// find returns the first of some tokens, outside brackets, that is tok; or hi.
func (t *translator) find(tok token.Token, lo, hi int) int {
	for lo < hi && !t.is(lo, tok) {
		lo = t.tokens[lo].match + 1
	}
	return lo
}

// condition translates some tokens. An implication binds least, and a quantifier reaches as far right as it can.
func (t *translator) condition(lo, hi int) {
	if lo == hi {
		t.fail(t.offset(lo), "a condition is missing here")
		return
	}
	for i := lo; i < hi; i = t.tokens[i].match + 1 {
		if t.is(i, token.EQL) && t.is(i+1, token.GTR) && t.tokens[i].end == t.tokens[i+1].start {
			t.begin(Implies, "(!(", lo)
			t.condition(lo, i)
			t.end(") || (", i)
			t.condition(i+2, hi)
			t.end("))", hi)
			return
		}
		if form := t.binder(i); form != Plain {
			t.plain(lo, i)
			t.bind(form, i, hi)
			return
		}
	}
	t.plain(lo, hi)
}

func (t *translator) bind(form Form, lo, hi int) {
	colon := t.find(token.COLON, lo, hi)
	over := t.find(token.RANGE, lo, colon)
	if form != Let && (over+1 >= colon || colon == hi || !t.is(over-1, token.DEFINE)) {
		t.fail(t.offset(lo), "write this as %s i, x := range xs: CONDITION", t.word(lo))
		return
	}
	if t.begin(form, "(func() bool { ", lo); form == Let {
		t.plain(lo+1, colon)
		t.end("; return (", colon)
		t.condition(colon+1, hi)
		t.end(") }())", hi)
		return
	}
	t.emit("for ", t.offset(lo))
	t.plain(lo+1, over+1)
	t.emit("(", t.offset(over+1))
	t.plain(over+1, colon)
	t.emit(") { if "+map[Form]string{Forall: "!"}[form]+"(", t.offset(colon+1))
	t.condition(colon+1, hi)
	t.end(fmt.Sprintf(") { return %v } }; return %v }())", form == Exists, form == Forall), hi)
}

// plain copies tokens, and translates what stands in parentheses.
func (t *translator) plain(lo, hi int) {
	for i := lo; i < hi && t.err == nil; i++ {
		switch {
		case t.word(i) == "old" && i+1 < hi && t.is(i+1, token.LPAREN) && (i == 0 || !t.is(i-1, token.PERIOD)):
			t.begin(Entry, "(", i)
			t.condition(i+2, t.tokens[i+1].match)
			i = t.tokens[i+1].match
		case t.is(i, token.LPAREN):
			t.copy(i)
			t.list(i+1, t.tokens[i].match)
			i = t.tokens[i].match
		}
		t.copy(i)
	}
}

func (t *translator) list(lo, hi int) {
	for i := lo; lo < hi; i = t.tokens[i].match + 1 {
		if i < hi && t.binder(i) != Plain {
			i = t.find(token.COLON, i, hi)
		}
		if i == hi || t.is(i, token.COMMA) {
			if t.condition(lo, i); i == hi {
				return
			}
			t.copy(i)
			lo = i + 1
		}
	}
}
