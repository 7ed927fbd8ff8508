//go:build go1.22

// Package calls logs the calls that enter a package from outside, and what comes of them, so that
// two processes can be compared call by call. Its state is global for the same reason as that of package switches.
package calls

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"

	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/probe/value"
)

// LogFile is in the home directory. It gets an Entry as a line of JSON when a call begins, and another when it ends.
const LogFile = "calls"

// What one test may log. Later calls are not compared.
const (
	MaxCalls = 5000
	maxWork  = 2 << 20 // values looked at
)

// An Entry is the beginning or the end of a call.
type Entry struct {
	ID int `json:"i,omitempty"` // counted from 1; 0 says that Test has logged all that it may

	// At the beginning:
	Test string `json:"t,omitempty"`
	// Input is a hash of the function and its arguments, less any times among them. Timed says that there are some.
	Input  string  `json:"k,omitempty"`
	Timed  bool    `json:"c,omitempty"`
	Detail *Detail `json:"d,omitempty"` // only if the control asks for it

	// At the end:
	Ended bool   `json:"e,omitempty"`
	Views []View `json:"v,omitempty"` // none if the goroutine was ended
}

// A Detail is what it takes to show a call, and to make it again.
type Detail struct {
	Package, Function string
	Text              string // the call, much as it would be written
	Place             string // of the caller
	Args              []value.Argument
}

// A View is one thing that the caller can see afterwards.
type View struct{ Name, Text string }

// The names of views. The others are those of arguments that have changed.
const (
	Result  = "result"
	Panic   = "panic"
	Written = "written" // to the buffers that the receiver was made with
)

var log struct {
	sync.Mutex
	out     *json.Encoder
	calls   int
	budgets map[string]*budget
	objects objects
}

type budget struct{ calls, work int }

// A call is one that has begun.
type call struct {
	id      int
	home    string // the package
	text    string
	names   []string
	args    []reflect.Value
	before  []string // what could be seen of each argument that refers to something
	sinks   []sink
	lengths []int // of the sinks
	budget  *budget
}

// Begin logs a call, unless it comes from the package itself. Names lists the parameters, the receiver first.
// The caller defers the result, with pointers to its own results.
func Begin(pkg, function, names string, args ...any) func(results ...any) {
	test, place, outermost := caller()
	if !outermost {
		return func(...any) {}
	}
	log.Lock()
	defer log.Unlock()
	if log.out == nil {
		open()
	}
	if log.budgets[test] == nil {
		log.budgets[test] = &budget{}
	}
	c := &call{home: pkg, budget: log.budgets[test], names: strings.Fields(names)}
	if c.budget.calls++; c.budget.calls > MaxCalls || c.budget.work > maxWork {
		if c.budget.work >= 0 {
			write(Entry{Test: test})
		}
		c.budget.calls, c.budget.work = MaxCalls, -1<<30
		return func(...any) {}
	}
	c.begin(Detail{Package: pkg, Function: function, Place: place}, test, args)
	return func(results ...any) {
		switch deferredBy() {
		case "runtime.gopanic":
			p := recover()
			c.end(func(r *renderer) []View { return []View{{Panic, r.panicText(p)}} })
			panic(p)
		case "runtime.Goexit":
			c.end(func(*renderer) []View { return nil })
		default:
			c.end(func(r *renderer) []View { return c.views(r, results) })
		}
	}
}

func open() {
	file, err := os.OpenFile(filepath.Join(switches.Home(), LogFile), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		panic("nprog-gen cannot log calls: " + err.Error())
	}
	log.out, log.budgets, log.objects = json.NewEncoder(file), map[string]*budget{}, objects{}
	log.calls = os.Getpid() % (1 << 10) << 20 // a child process shares the file
}

func write(e Entry) {
	if err := log.out.Encode(e); err != nil {
		panic("nprog-gen cannot log calls: " + err.Error())
	}
}

func (c *call) begin(d Detail, test string, args []any) {
	r := &renderer{objects: log.objects, home: d.Package}
	var texts []string
	for _, arg := range args {
		v := reflect.ValueOf(arg)
		texts, c.args, c.before = append(texts, r.argument(v)), append(c.args, v), append(c.before, r.state(v))
		if s := sinkOf(v); s != nil {
			c.sinks = append(c.sinks, s)
		}
		if o := log.objects.find(v); o != nil {
			c.sinks = append(c.sinks, o.sinks...)
		}
		if switches.Logging == switches.InDetail {
			d.Args = append(d.Args, log.objects.argument(v))
		}
	}
	c.sinks = c.sinks[:min(len(c.sinks), maxSinks)]
	for _, s := range c.sinks {
		c.lengths = append(c.lengths, s.Len())
	}
	if n := len(texts); n > 0 && strings.HasSuffix(c.names[n-1], "...") {
		texts[n-1] += "..."
		if c.args[n-1].Len() == 0 {
			texts = texts[:n-1]
		}
	}
	name := d.Function
	if _, method, ok := strings.Cut(name, "."); ok {
		name, texts = operand(texts[0])+"."+method, texts[1:]
	}
	log.calls++
	c.id, c.text, c.budget.work = log.calls, name+"("+strings.Join(texts, ", ")+")", c.budget.work+r.work
	timeless := withoutTimes(c.text)
	e := Entry{ID: c.id, Test: test, Input: digest(d.Package + "." + d.Function + " " + plain(timeless)), Timed: timeless != c.text}
	if d.Text = plain(c.text); switches.Logging == switches.InDetail {
		e.Detail = &d
	}
	write(e)
}

// operand lets an expression stand before a dot.
func operand(code string) string {
	if strings.HasPrefix(code, "&") || strings.HasPrefix(code, "-") {
		return "(" + code + ")"
	}
	return code
}

func (c *call) end(views func(*renderer) []View) {
	log.Lock()
	defer log.Unlock()
	r := &renderer{objects: log.objects, home: c.home}
	write(Entry{ID: c.id, Ended: true, Views: views(r)})
	c.budget.work += r.work
}

func (c *call) views(r *renderer, results []any) []View {
	var texts []string
	for i, result := range results {
		texts = append(texts, r.result(reflect.ValueOf(result).Elem(), &object{text: c.text, call: c.id, result: i, sinks: c.sinks}))
	}
	text := strings.Join(texts, ", ")
	if len(texts) != 1 {
		text = "(" + text + ")"
	}
	views := []View{{Result, plain(text)}}
	for i, v := range c.args {
		after := r.state(v)
		if o := log.objects.find(v); o != nil {
			o.state = after
		}
		if after != c.before[i] {
			views = append(views, View{strings.TrimSuffix(c.names[i], "..."), plain(after)})
		}
	}
	written := ""
	for i, s := range c.sinks {
		if s.Len() > c.lengths[i] {
			written += tail(s, c.lengths[i])
		}
	}
	if written != "" {
		views = append(views, View{Written, plain(shorten(fmt.Sprintf("%q", written), maxView))})
	}
	return views
}
