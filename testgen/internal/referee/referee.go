// Package referee is the source of what generated comparisons of versions call. It is
// copied into them, so it keeps to Go 1.16, and its names to a prefix of their own.
package referee

import (
	"fmt"
	"reflect"
	"runtime/metrics"
	"strings"
	"sync"
	"time"
)

// nprogBudget bounds the version that is running, since it may be one that never ends.
var nprogBudget struct {
	sync.Mutex
	steps int64
	bytes uint64
}

const nprogSpent = "no result: it takes far more steps or memory than the original"

var nprogAllocs = []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}

func nprogAllocated() uint64 {
	metrics.Read(nprogAllocs)
	return nprogAllocs[0].Value.Uint64()
}

// nprogStep is called in each function and loop of a version.
func nprogStep() {
	nprogBudget.steps--
	if nprogBudget.steps < 0 || nprogBudget.steps%4 == 0 && nprogAllocated() > nprogBudget.bytes {
		nprogBudget.steps = -1
		panic(nprogSpent)
	}
}

// nprogText is an outcome that is compared as text.
type nprogText string

func (t nprogText) GoString() string { return string(t) }

// nprogAfter stands between the results of an outcome and its arguments.
const nprogAfter nprogText = "with the arguments left as"

func nprogError(err error) nprogText {
	if err == nil {
		return "nil"
	}
	return nprogText(fmt.Sprintf("error(%q)", err.Error()))
}

func nprogTry(run func(int) []interface{}, version int) (outcome []interface{}) {
	defer func() {
		if p := recover(); p == nprogSpent {
			outcome = []interface{}{nprogText(nprogSpent)}
		} else if outcome == nil {
			outcome = []interface{}{nprogText("a panic")}
		}
	}()
	return run(version)
}

func nprogList(values []interface{}) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = fmt.Sprintf("%#v", v)
	}
	text := strings.Replace(strings.Join(texts, ", "), string(nprogAfter)+",", string(nprogAfter), 1)
	return strings.Replace(text, ", "+string(nprogAfter), " "+string(nprogAfter), 1)
}

// nprogSame takes NaN for equal to itself.
func nprogSame(a, b []interface{}) bool {
	return reflect.DeepEqual(a, b) || nprogList(a) == nprogList(b)
}

// nprogCompare runs each version, of which the first is the original, and returns what differs.
// An outcome lists the results, and then the arguments that the call may have changed.
func nprogCompare(function string, args []interface{}, versions []string, run func(version int) []interface{}) string {
	nprogBudget.Lock()
	defer nprogBudget.Unlock()
	start, before := time.Now(), nprogAllocated()
	want := nprogTry(run, 0)
	steps, bytes := 1e6+100*int64(time.Since(start)), 32<<20+10*(nprogAllocated()-before)
	// What happens only now and then, as by the order of a map, settles nothing. One of two entries keeps it seven times in eight.
	const repeats = 200
	var report strings.Builder
	for i := 1; i < len(versions); i++ {
		for n := 1; ; n++ {
			nprogBudget.steps, nprogBudget.bytes = steps, nprogAllocated()+bytes
			got := nprogTry(run, i)
			if nprogSame(want, got) {
				break
			}
			if n == repeats || nprogBudget.steps < 0 {
				fmt.Fprintf(&report, "\n\t%s gives %s", versions[i], nprogList(got))
				break
			}
		}
	}
	for i := 0; i < repeats && report.Len() > 0; i++ {
		if !nprogSame(want, nprogTry(run, 0)) {
			return ""
		}
	}
	if report.Len() == 0 {
		return ""
	}
	return fmt.Sprintf("%s(%s) = %s, but%s", function, nprogList(args), nprogList(want), report.String())
}
