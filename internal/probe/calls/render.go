//go:build go1.22

package calls

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nprog/nprog/internal/probe/switches"
)

// Texts longer than these end in a hash of the rest.
const maxView, maxArgument, maxObject = 8 << 10, 2 << 10, 400

// Values past these limits are not looked at.
const maxDepth, maxParts = 12, 1 << 16

// Times stand between these marks, since they often come from the clock.
const timeStart, timeEnd = "\x01", "\x02"

// A renderer spells what a caller can see of values whose types are known only at run time.
type renderer struct {
	objects objects
	home    string // the package whose types need no qualifier
	work    int

	room   int
	origin *object // set while a result is spelled, whose objects it then stands for
}

func (r *renderer) whole(v reflect.Value, spell func(reflect.Value, int) string, limit int) string {
	r.room = maxParts
	text := spell(v, 0)
	r.work += maxParts - r.room + len(text)/64
	return shorten(text, limit)
}

func (r *renderer) argument(v reflect.Value) string {
	// The test may have set fields since the last call.
	if o := r.objects.find(v); o != nil && v.Kind() == reflect.Pointer {
		if state := r.state(v); state != o.state {
			o.text, o.state = shorten(o.text+" /* then set to "+state+" */", maxArgument), state
		}
	}
	return r.whole(v, r.spell, maxArgument)
}

// state is what a call could change of an argument.
func (r *renderer) state(v reflect.Value) string {
	if _, stream := contentOf(v); stream || v.Kind() != reflect.Pointer && v.Kind() != reflect.Slice && v.Kind() != reflect.Map {
		return ""
	}
	return r.whole(v, r.content, maxView)
}

func (r *renderer) result(v reflect.Value, origin *object) string {
	origin.text, r.origin = shorten(origin.text, maxObject), origin
	defer func() { r.origin = nil }()
	return r.whole(v, r.spell, maxView)
}

func (r *renderer) panicText(p any) string {
	return plain(shorten("panic("+strconv.Quote(fmt.Sprint(p))+")", maxObject))
}

func (r *renderer) spell(v reflect.Value, depth int) string {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if r.room--; r.room < 0 || depth > maxDepth {
		return "..."
	}
	if text, ok := errorText(v); ok {
		return "error(" + strconv.Quote(text) + ")"
	}
	o := r.objects.find(v)
	if o != nil && r.origin == nil {
		return o.text
	}
	text := r.content(v, depth)
	if r.origin != nil && isObject(v) {
		if o != nil && v.Kind() == reflect.Pointer && o.call != r.origin.call {
			return text + " /* as from " + o.text + " */"
		}
		made := *r.origin
		if made.state = shorten(text, maxView); depth > 0 {
			made.call, made.text = 0, text+" /* in "+made.text+" */"
		}
		r.objects.add(v, made)
	}
	return text
}

// errorText calls code of the user's, which may panic.
func errorText(v reflect.Value) (text string, ok bool) {
	defer func() { _ = recover() }()
	if v.IsValid() && v.CanInterface() && v.Type().Implements(reflect.TypeFor[error]()) && (v.Kind() != reflect.Pointer || !v.IsNil()) {
		return v.Interface().(error).Error(), true
	}
	return "", false
}

func (r *renderer) content(v reflect.Value, depth int) string {
	switch v.Kind() {
	case reflect.Invalid:
		return "nil"
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Func, reflect.Chan, reflect.UnsafePointer:
		if v.IsNil() {
			return "nil"
		}
	}
	if text, ok := standard(v); ok {
		return text
	}
	switch v.Kind() {
	case reflect.String:
		return strconv.Quote(v.String())
	case reflect.Pointer:
		return "&" + r.content(v.Elem(), depth+1)
	case reflect.Interface:
		return r.spell(v, depth+1)
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return v.Kind().String() + "(...)"
	case reflect.Slice, reflect.Array, reflect.Map, reflect.Struct:
		if v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8 {
			return r.typeName(v.Type()) + "(" + strconv.Quote(string(v.Bytes())) + ")"
		}
		return r.typeName(v.Type()) + "{" + strings.Join(r.parts(v, depth+1), ", ") + "}"
	}
	return scalar(v)
}

// scalar calls no String method.
func scalar(v reflect.Value) string {
	switch {
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat() && v.Float() == 0:
		return "0"
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits())
	case v.CanComplex():
		return fmt.Sprint(v.Complex())
	}
	return strconv.FormatBool(v.Bool())
}

func (r *renderer) parts(v reflect.Value, depth int) (parts []string) {
	switch v.Kind() {
	case reflect.Struct:
		if hasLock(v.Type()) {
			return []string{"..."}
		}
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() && !v.Field(i).IsZero() {
				parts = append(parts, field.Name+": "+r.spell(v.Field(i), depth))
			}
		}
		if hasHiddenField(v.Type()) {
			parts = append(parts, "...")
		}
	case reflect.Map:
		if v.Len() > r.room/2 {
			return []string{fmt.Sprint("... ", v.Len(), " entries")}
		}
		for entries := v.MapRange(); entries.Next(); {
			parts = append(parts, r.spell(entries.Key(), depth)+": "+r.spell(entries.Value(), depth))
		}
		slices.Sort(parts)
	default:
		for i := 0; i < v.Len() && r.room >= 0; i++ {
			parts = append(parts, r.spell(v.Index(i), depth))
		}
	}
	return parts
}

func (r *renderer) typeName(t reflect.Type) string {
	name, inner := strings.ReplaceAll(t.String(), "uint8", "byte"), t
	for inner.Name() == "" && slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map}, inner.Kind()) {
		inner = inner.Elem()
	}
	if pkg, _, ok := strings.Cut(inner.String(), "."); ok && inner.PkgPath() == r.home {
		return strings.ReplaceAll(name, pkg+".", "")
	}
	return name
}

// isStandard reports whether a type of the standard library is spelled by what it holds.
func isStandard(t reflect.Type) bool {
	return slices.Contains([]string{
		"time.Time", "math/big.Int", "math/big.Float", "math/big.Rat", "net/url.URL", "net/netip.Addr", "net/netip.Prefix", "regexp.Regexp",
		"strings.Reader", "strings.Builder", "bytes.Reader", "bytes.Buffer",
	}, t.PkgPath()+"."+t.Name())
}

func standard(v reflect.Value) (string, bool) {
	t := v.Type()
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || !isStandard(t) || !v.CanInterface() {
		return "", false
	}
	if text, ok := contentOf(v); ok {
		switch {
		case t.Name() == "Reader":
			return "strings.NewReader(" + strconv.Quote(text) + ")", true
		case text == "":
			return "new(" + t.String() + ")", true
		}
		return "bytes.NewBufferString(" + strconv.Quote(text) + ")", true
	}
	switch x := v.Interface().(type) {
	case *time.Time:
	case time.Time:
		return "time.Time(" + timeStart + x.Format(time.RFC3339Nano) + timeEnd + ")", true
	case fmt.Stringer:
		return t.String() + "(" + strconv.Quote(x.String()) + ")", true
	}
	return "", false
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:6])
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	// Where the cut falls must not depend on times and paths.
	timeless := plain(withoutTimes(text))
	if len(timeless) <= limit {
		return text
	}
	return strings.ToValidUTF8(timeless[:limit-40], "") + "... /* " + digest(timeless) + " */"
}

func withoutTimes(text string) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, timeStart)
		if !found && out.Len() == 0 {
			return text
		}
		if out.WriteString(before); !found {
			return out.String()
		}
		_, text, _ = strings.Cut(rest, timeEnd)
	}
}

// plain drops the marks of times, and the parts of paths that differ from run to run.
func plain(text string) string {
	text = strings.ReplaceAll(strings.ReplaceAll(text, timeStart, ""), timeEnd, "")
	if strings.Contains(text, "/") || strings.Contains(text, `\\`) {
		text = scratch().ReplaceAllStringFunc(text, func(path string) string {
			if strings.HasPrefix(path, quoted(os.TempDir())) {
				return "$TMPDIR" + strings.Map(dropDigit, path[len(quoted(os.TempDir())):])
			}
			return "$ROOT"
		})
	}
	return text
}

// scratch matches a temporary file or directory, and the top of the copy.
var scratch = sync.OnceValue(func() *regexp.Regexp {
	const element = `(/|\\\\)[^/\\"]+`
	return regexp.MustCompile(regexp.QuoteMeta(quoted(os.TempDir())) + element + "|" + regexp.QuoteMeta(quoted(filepath.Join(switches.Home(), "..", "src"))) + element)
})

func quoted(path string) string { return strings.ReplaceAll(path, `\`, `\\`) }

func dropDigit(r rune) rune {
	if '0' <= r && r <= '9' {
		return -1
	}
	return r
}
