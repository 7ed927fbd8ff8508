//go:build linux

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/fixture"
	"github.com/nprog/nprog/internal/sandbox"
)

// A proxy is a running nprog-gen shadow http.
type proxy struct {
	testing.TB
	cmd    *exec.Cmd
	url    string
	stdout bytes.Buffer
	lines  chan string // of stderr
	said   []string
}

func example(t testing.TB, name string) string {
	dir := fixture.Module(t, "")
	fixture.Must(t, os.CopyFS(dir, os.DirFS(filepath.Join("../../examples", name))))
	return dir
}

func tool(t testing.TB, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "nprog-gen", args...)
	cmd.Dir = dir
	return cmd
}

func buildVariants(t testing.TB, dir string, flags ...string) {
	if out, err := tool(t, dir, append([]string{"variants"}, flags...)...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func startProxy(t testing.TB, dir string, args ...string) *proxy {
	p := &proxy{TB: t, cmd: tool(t, dir, append([]string{"shadow", "http", "-json", "-listen=127.0.0.1:0"}, args...)...), lines: make(chan string, 1<<16)}
	p.cmd.Stdout = &p.stdout
	stderr, err := p.cmd.StderrPipe()
	fixture.Must(t, err)
	fixture.Must(t, p.cmd.Start())
	go func() {
		defer close(p.lines)
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			p.lines <- lines.Text()
		}
	}()
	p.url = p.await(`serving (http://[\d.:]+)`)[1]
	p.await("mirroring to the variants")
	return p
}

func (p *proxy) await(pattern string) []string {
	p.Helper()
	for line := range p.lines {
		p.said = append(p.said, line)
		if match := regexp.MustCompile(pattern).FindStringSubmatch(line); match != nil {
			return match
		}
	}
	p.Fatalf("it never said %q:\n%s", pattern, strings.Join(p.said, "\n"))
	return nil
}

// ask returns the status and the body. Headers come in pairs.
func ask(t testing.TB, method, url string, headers ...string) string {
	r, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	if err != nil {
		return err.Error()
	}
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	return strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", string(text), strings.TrimSuffix(fmt.Sprint(err), "<nil>")))
}

func (p *proxy) stop(status int) (r finding.Shadowing) {
	p.Helper()
	fixture.Must(p, p.cmd.Process.Signal(os.Interrupt))
	for line := range p.lines {
		p.said = append(p.said, line)
	}
	if _ = p.cmd.Wait(); p.cmd.ProcessState.ExitCode() != status {
		p.Fatalf("%v, want status %d\n%s\n%s", p.cmd.ProcessState, status, strings.Join(p.said, "\n"), &p.stdout)
	}
	fixture.Must(p, json.Unmarshal(p.stdout.Bytes(), &r))
	return r
}

// confined lists those of the proxy's children that run in a box.
func (p *proxy) confined() (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprint("/proc/", p.cmd.Process.Pid, "/task/*/children"))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(text)) {
			binary, _ := os.Readlink("/proc/" + child + "/exe")
			if pid, _ := strconv.Atoi(child); strings.Contains(binary, "-bin/") {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

func TestProxyAlarmsOnTheExamplesBug(t *testing.T) {
	t.Parallel()
	dir := example(t, "shipping")
	buildVariants(t, dir, "-ops=integer,boundary", "-search=0")
	p := startProxy(t, dir, "-alarms=alarms.json")
	for grams, cents := range map[int]int{500: 490, 2500: 640, 3000: 790} {
		for range 3 {
			got := ask(t, "GET", fmt.Sprint(p.url, "/quote?api_key=hunter22&grams=", grams), "Authorization", "Bearer hunter33")
			if !strings.HasSuffix(got, fmt.Sprint(cents, "}")) {
				t.Errorf("%d grams: %s", grams, got)
			}
		}
	}
	ask(t, "POST", p.url+"/quote?grams=4000")
	r := p.stop(exitFindings)
	if len(r.Alarms) != 1 || r.Alarms[0].Call != "GET /quote?api_key=[redacted]&grams=3000" || r.Alarms[0].Function != "postage" || r.Alarms[0].Repeats != 3 || r.Compared != 9 {
		t.Errorf("want one alarm, three times, on 3000 grams:\n%s", &p.stdout)
	}
	stored := string(fixture.Read(t, filepath.Join(dir, "alarms.json")))
	if stored != p.stdout.String() || strings.Contains(stored+strings.Join(p.said, ""), "hunter") {
		t.Errorf("the stored alarms are not the report, or hold a credential:\n%s", stored)
	}
}

func TestClientsNeverNoticeVariants(t *testing.T) {
	t.Parallel()
	dir := example(t, "shipping")
	buildVariants(t, dir, "-search=0", "-n=8")
	p := startProxy(t, dir)
	if n := len(p.confined()); n != 9 {
		t.Fatalf("%d confined servers, want 8 variants and a copy of the original", n)
	}
	var failed atomic.Int64
	load := func(requests int) {
		var clients sync.WaitGroup
		for range 4 {
			clients.Go(func() {
				for range requests / 4 {
					if got := ask(t, "GET", p.url+"/quote?grams=2500"); !strings.HasSuffix(got, ":640}") && failed.Add(1) == 1 {
						t.Errorf("a client got %s", got)
					}
				}
			})
		}
		clients.Wait()
	}
	signal := func(s syscall.Signal) {
		for _, pid := range p.confined() {
			_ = syscall.Kill(pid, s) // it may have gone
		}
	}
	for range 10 {
		var killer sync.WaitGroup
		killer.Go(func() { time.Sleep(5 * time.Millisecond); signal(syscall.SIGKILL) })
		load(100)
		killer.Wait()
	}
	signal(syscall.SIGSTOP)
	load(600)
	signal(syscall.SIGCONT)
	r := p.stop(exitDone)
	if notes := strings.Join(r.Notes, "\n"); !strings.Contains(notes, "were started again") || !strings.Contains(notes, "fell behind") {
		t.Errorf("the notes tell of no restart, or of no lag:\n%s", notes)
	}
}

const tally = `-- main.go --
package main

import (
	"flag"
	"fmt"
	"net"
	"net/http"
)

var total int

func level(n int) string {
	if n > 2 {
		return "high"
	}
	return "low"
}

func listen(addr string) { http.ListenAndServe(addr, nil) }

//nprog:skip it is the stage
func main() {
	addr, peer := flag.String("addr", "", ""), flag.String("peer", "", "")
	flag.Parse()
	http.HandleFunc("POST /add", func(http.ResponseWriter, *http.Request) { total++ })
	http.HandleFunc("GET /level", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, level(total), " ", r.Header.Get("Cookie")) })
	http.HandleFunc("GET /call", func(w http.ResponseWriter, r *http.Request) {
		conn, err := net.Dial(r.FormValue("by"), *peer)
		if err != nil {
			w.WriteHeader(502)
			return
		}
		conn.Close()
	})
	listen(*addr)
}
-- main_test.go --
package main

import "testing"

func TestLevel(t *testing.T) {
	if level(0) != "low" || level(9) != "high" {
		t.Fail()
	}
}
`

func TestProxyConfinesAndReplays(t *testing.T) {
	t.Parallel()
	dir := fixture.Module(t, tally)
	buildVariants(t, dir, "-ops=boundary,delete", "-search=0", "-n=1")
	peer, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	fixture.Must(t, err)
	defer func() { _ = peer.Close() }()
	server := []string{".", "--", "-addr={addr}", "-peer", peer.Addr().String()}
	unlike := func(r finding.Shadowing) string {
		return regexp.MustCompile(`another status.*: (\d+)|$`).FindStringSubmatch(strings.Join(r.Notes, "\n"))[1]
	}
	call := func(p *proxy) {
		for _, network := range []string{"tcp", "udp"} {
			if got := ask(t, "GET", p.url+"/call?by="+network); got != "200" {
				t.Errorf("the original could not use %s: %s", network, got)
			}
		}
	}

	p := startProxy(t, dir, append([]string{"-unsafe"}, server...)...)
	call(p)
	ask(t, "POST", p.url+"/add")
	ask(t, "POST", p.url+"/add")
	ask(t, "GET", p.url+"/level", "Cookie", "id=hunter44")
	r := p.stop(exitFindings)
	if len(r.Alarms) != 1 || len(r.Alarms[0].After) != 2 || r.Alarms[0].Differences[0].Variant != "high [redacted]" {
		t.Errorf("want an alarm after two requests, without the cookie:\n%s", &p.stdout)
	}
	if unlike(r) != "2" || !strings.Contains(p.stdout.String(), "does not start with them: 1") {
		t.Errorf("want both connections denied, and the edit in listen switched off:\n%s", &p.stdout)
	}

	port := peer.Addr().(*net.TCPAddr).Port
	for allowed, want := range map[string]string{"all": "", fmt.Sprint(port): "1", fmt.Sprint(port ^ 1): "2"} {
		if allowed != "all" && (sandbox.Network{Access: sandbox.Listening, Ports: []uint16{1}}).Check() != nil {
			continue
		}
		p = startProxy(t, dir, append([]string{"-allow", allowed}, server...)...)
		if call(p); unlike(p.stop(exitDone)) != want {
			t.Errorf("-allow %s: want %q connections denied:\n%s", allowed, want, &p.stdout)
		}
	}
}
