package shadow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"time"

	"github.com/nprog/nprog/internal/finding"
)

// HTTPOptions are those of a workload that is a server.
type HTTPOptions struct {
	ProgramOptions
	Listen  string        // the proxy's address
	Startup time.Duration // that the original may take until it listens
	// Unsafe mirrors every method. Redact names further headers and fields that hold credentials.
	Unsafe bool
	Redact []string

	// Output gets what the original prints.
	Output io.Writer
	// Say is given news for the user. Raised is given the report so far after each new alarm, and the alarm if its edit is new.
	Say    func(text string)
	Raised func(so *finding.Shadowing, first *finding.Alarm)
}

// When the proxy is stopped, clients and the original each have grace to finish, and the variants have aftermath.
const grace, aftermath = 5 * time.Second, 30 * time.Second

// HTTP serves as a reverse proxy for the original, and mirrors requests to the variants, until the context ends.
func HTTP(ctx context.Context, opts HTTPOptions) *finding.Shadowing {
	return perform(ctx, opts.Options, func(s *session) error {
		pkg, err := s.mainPackage()
		if err = cmp.Or(err, checkNetwork(opts.Network)); err != nil {
			return err
		}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", opts.Listen)
		if err != nil {
			return fmt.Errorf("%w; give another address with -listen", err)
		}
		defer func() { _ = listener.Close() }()
		m := newMirror(s, opts, &farm{ProgramOptions: opts.ProgramOptions, project: s.set.Project, pkg: pkg})
		original, err := m.startOriginal(ctx)
		if err != nil {
			return err
		}
		defer original.stop()
		return m.serve(ctx, listener, original)
	})
}

// startOriginal runs the user's server where it belongs: in their directory, and unconfined.
func (m *mirror) startOriginal(ctx context.Context) (*server, error) {
	binary, err := m.project.BuildOriginal(ctx, m.pkg)
	if err != nil {
		return nil, err
	}
	s := &server{transport: &http.Transport{}, gone: make(chan struct{})}
	if s.address, err = m.reserve(ctx); err != nil {
		return nil, err
	}
	args, env := s.tell(m.opts.Args)
	cmd := exec.Command(binary, args...) //nolint:noctx // Attend ends it, with its children
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Environ(), env...), m.opts.Output, m.opts.Output
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	s.cancel = cancel
	go func() {
		defer close(s.gone)
		s.err = cmp.Or(m.project.Sandbox.Attend(life, cmd, grace), errors.New("exit status 0"))
	}()
	starting, started := context.WithTimeout(ctx, m.opts.Startup)
	defer started()
	if s.await(starting, s.gone) {
		return s, nil
	}
	what := fmt.Sprintf("did not listen on %v within %v (-startup)", s.address, m.opts.Startup)
	if s.isGone() {
		what = fmt.Sprintf("ended before it listened on %v (%v)", s.address, s.err)
	}
	s.stop()
	return nil, fmt.Errorf("the server %s. It is told the port in $PORT, or by %s or %s in its arguments, as in: -- -listen %[3]s", what, PortMark, AddrMark)
}

// serve runs the proxy until the context or the original ends, and then lets the variants catch up.
func (m *mirror) serve(ctx context.Context, listener net.Listener, original *server) (err error) {
	proxy := &http.Server{Handler: newProxy(original.address, m.wants, m.submit, m.opts.Output), ReadHeaderTimeout: time.Minute}
	served := make(chan error, 1)
	go func() { served <- proxy.Serve(listener) }()
	m.opts.Say(fmt.Sprintf("serving http://%v; Ctrl-C ends it", listener.Addr()))

	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	mirrored := make(chan error, 1)
	go func() {
		err := m.run(life)
		if err != nil && life.Err() == nil {
			m.opts.Say("only the original is running: " + m.project.Explain(err).Error())
			m.close()
			mirrored <- err
		}
		close(mirrored)
	}()

	select {
	case <-ctx.Done():
	case err = <-served:
	case <-original.gone:
		err = fmt.Errorf("the original has ended (%w)", original.err)
	}
	closing, closed := context.WithTimeout(life, grace)
	defer closed()
	if proxy.Shutdown(closing) != nil {
		_ = proxy.Close() // it has just been told why
	}
	m.close()
	defer time.AfterFunc(aftermath, cancel).Stop()
	if failure := <-mirrored; failure != nil {
		m.report.Fail("", m.project.Explain(failure)) // the signal that has ended us is not its cause
	} else {
		m.sumUp()
	}
	m.report.Alarms, _ = m.ledger.alarms()
	m.report.Compared = m.compared
	return err
}
