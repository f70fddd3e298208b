package prepare_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/nodeyard/nodeyard/internal/cli/prompt"
	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
	"github.com/nodeyard/nodeyard/internal/tools/prepare"
)

// workstation is an operator's machine, and a network in which only the test's own servers can be reached.
type workstation struct {
	*testing.T
	file string
	env  map[string]string
	// said and printed are the last run's.
	said, printed strings.Builder

	mu        sync.Mutex
	listeners map[string]string
	// writes leaves logins out. signed counts the requests that could hold a secret.
	writes []string
	signed int
	// strike may drop the nth write, before or after the server has seen it.
	strike func(nth int, r *http.Request) (before, after bool)
}

func newWorkstation(t *testing.T) *workstation {
	t.Helper()
	return &workstation{T: t, file: filepath.Join(t.TempDir(), "nodeyard", "site.yaml"), env: map[string]string{}, listeners: map[string]string{}}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (w *workstation) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatalf("%v\n%s", err, &w.said)
	}
}

// serve answers at the addresses, with TLS if there is a certificate.
func (w *workstation) serve(handler http.Handler, certificate *pki.Pair, addresses ...string) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		before, after := w.note(r)
		if after {
			handler.ServeHTTP(httptest.NewRecorder(), r)
		}
		if before || after {
			panic(http.ErrAbortHandler)
		}
		handler.ServeHTTP(out, r)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	if certificate == nil {
		server.Start()
	} else {
		server.TLS = &tls.Config{Certificates: []tls.Certificate{must(certificate.TLS())}}
		server.StartTLS()
	}
	w.Cleanup(server.Close)
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, address := range addresses {
		w.listeners[address] = server.Listener.Addr().String()
	}
}

func (w *workstation) note(r *http.Request) (before, after bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if r.Method != http.MethodGet || r.Header.Get("Authorization")+r.Header.Get("Cookie") != "" {
		w.signed++
	}
	if r.Method == http.MethodGet || strings.HasSuffix(r.URL.Path, "/access/ticket") {
		return false, false
	}
	if w.writes = append(w.writes, r.Method+" "+r.URL.Path); w.strike == nil {
		return false, false
	}
	return w.strike(len(w.writes), r)
}

func (w *workstation) transport(config *tls.Config) http.RoundTripper {
	transport := &http.Transport{TLSClientConfig: config, DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		w.mu.Lock()
		listener := w.listeners[address]
		w.mu.Unlock()
		if listener == "" {
			return nil, errors.New("no route to host")
		}
		return new(net.Dialer).DialContext(ctx, network, listener)
	}}
	w.Cleanup(transport.CloseIdleConnections)
	return transport
}

// options start a run with --yes and no terminal.
func (w *workstation) options(location string) prepare.Options {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.writes, w.signed = nil, 0
	w.said.Reset()
	w.printed.Reset()
	return prepare.Options{
		URL: location, File: w.file, Getenv: func(name string) string { return w.env[name] }, Transport: w.transport,
		Prompter: prompt.New(strings.NewReader(""), &w.said, true), Out: &w.printed,
	}
}

// typing is a terminal, without --yes.
func (w *workstation) typing(lines ...string) *prompt.Prompter {
	return prompt.Scripted(strings.NewReader(strings.Join(lines, "\n")+"\n"), &w.said, false)
}

func (w *workstation) fileWith(content string) string {
	path := filepath.Join(w.TempDir(), "file")
	w.must(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (w *workstation) content() string {
	content, _ := os.ReadFile(w.file)
	return string(content)
}

// refuses runs something that must fail with a text, and change neither the site nor the file.
func (w *workstation) refuses(want string, run func() error) {
	w.Helper()
	before := w.content()
	if err := run(); err == nil || !strings.Contains(err.Error(), want) {
		w.Errorf("want an error with %q, got %v\n%s", want, err, &w.said)
	}
	if len(w.writes) > 0 || w.content() != before {
		w.Errorf("it wrote %v, or changed the file", w.writes)
	}
}

func (w *workstation) changesNothing(run func() error) {
	w.Helper()
	before := must(os.Stat(w.file))
	w.must(run())
	if len(w.writes) > 0 || !os.SameFile(before, must(os.Stat(w.file))) || !strings.Contains(w.said.String(), "nothing to change") {
		w.Errorf("it wrote %v, or replaced the file:\n%s", w.writes, &w.said)
	}
}

func (w *workstation) wantSaid(text string) {
	w.Helper()
	if !strings.Contains(strings.Join(strings.Fields(w.said.String()), " "), text) {
		w.Errorf("it did not say %q:\n%s", text, &w.said)
	}
}

// wantPrivate checks the file's mode, that it is alone, and that no secret is where it must not be.
func (w *workstation) wantPrivate(adminSecret, ownSecret string) {
	w.Helper()
	if mode := must(os.Stat(w.file)).Mode(); mode != 0o600 {
		w.Errorf("the file has the mode %v", mode)
	}
	if files := must(os.ReadDir(filepath.Dir(w.file))); len(files) != 1 {
		w.Errorf("the directory has %v", files)
	}
	if strings.Contains(w.content()+w.said.String(), adminSecret) || strings.Contains(w.said.String(), ownSecret) {
		w.Errorf("a secret is in the file or the output:\n%s", &w.said)
	}
}

// calls runs a script in a shell whose only programs are the functions of the preamble, and returns their arguments.
func (w *workstation) calls(preamble, script string) (calls [][]string) {
	w.Helper()
	shell := exec.CommandContext(w.Context(), "sh", "-euc", `note() { printf '%s|' "$@"; echo; }; `+preamble+"\n"+script)
	shell.Env = []string{"PATH=" + w.TempDir()}
	output, err := shell.CombinedOutput()
	if err != nil {
		w.Fatalf("%v: %s", err, output)
	}
	for line := range strings.Lines(string(output)) {
		calls = append(calls, strings.Split(strings.TrimSuffix(line, "|\n"), "|"))
	}
	return calls
}

func (w *workstation) wantInManual(page string) {
	w.Helper()
	if !strings.Contains(string(must(os.ReadFile("../../../docs/"+page))), "```sh\n"+w.printed.String()+"```") {
		w.Errorf("docs/%s does not have this block:\n%s", page, &w.printed)
	}
}
