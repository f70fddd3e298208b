package world

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// Write is one attempt of the manager to change something.
type Write struct {
	// Backend is true for a call to a back end, and false for a write to Kubernetes.
	Backend bool
	// What is like "POST machines/h00001/?op=deploy" or "patch MaasMachine worker".
	What string
}

// Is reports whether this is a call to the back end whose description has the text.
func (w Write) Is(text string) bool { return w.Backend && strings.Contains(w.What, text) }

// IsStatus reports whether this is a write of an object's status.
func (w Write) IsStatus() bool { return strings.HasPrefix(w.What, "status ") }

// Fault is what happens to one write. The zero value is nothing.
type Fault struct {
	// Drop loses the request, and LoseReply the reply.
	Drop, LoseReply bool
	// Late loses the reply, and has a call to the back end arrive after this long.
	Late time.Duration
	// LateReply holds the reply back.
	LateReply time.Duration
	// Status has a proxy in front of the back end answer so. With LoseReply the request has arrived.
	Status int
	// Crash kills the manager. It is restarted a few seconds later.
	Crash bool
	// Before runs just before the write arrives.
	Before func()
}

// IsZero reports whether nothing happens.
func (f Fault) IsZero() bool {
	return !f.Drop && !f.LoseReply && !f.Crash && f.Late+f.LateReply == 0 && f.Status == 0 && f.Before == nil
}

// Operation is a write of the manager's, or a read from a back end, that is about to be sent.
type Operation struct {
	Write
	Read  bool
	Actor Actor
}

// Request is one that reached a back end.
type Request struct {
	*http.Request
	Body []byte
}

var errLost = errors.New("the connection was lost")

// Inject decides the fate of each write from now on.
func (w *World) Inject(decide func(Write) Fault) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.inject = decide
}

// Supervise is Inject for every operation. decide may block, and may use the world.
func (w *World) Supervise(decide func(Operation) Fault) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.supervise = decide
}

// Activity has a value whenever the management cluster has changed, or a write has reached a back end.
func (w *World) Activity() <-chan struct{} { return w.activity }

// Nudge counts as activity.
func (w *World) Nudge() { signal(w.activity) }

// InjectAt has a fault hit the nth write from now that matches. The function that it returns
// reports whether that has happened.
func (w *World) InjectAt(nth int, matches func(Write) bool, fault Fault) (struck func() bool) {
	w.Inject(func(write Write) Fault {
		if !matches(write) {
			return Fault{}
		}
		if nth--; nth != 0 {
			return Fault{}
		}
		return fault
	})
	return func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		return nth <= 0
	}
}

// InjectOnce has a fault hit the next call to the back end whose description has the text.
func (w *World) InjectOnce(text string, fault Fault) (struck func() bool) {
	return w.InjectAt(1, func(write Write) bool { return write.Is(text) }, fault)
}

// Writes returns the manager's writes so far.
func (w *World) Writes() []Write {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.writes)
}

// CallsLike counts the writes to the back end whose description has the text.
func (w *World) CallsLike(text string) int {
	return len(slices.DeleteFunc(w.Writes(), func(write Write) bool { return !write.Is(text) }))
}

// Requests returns all that reached a back end, reads included.
func (w *World) Requests() []Request {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.requests)
}

// fate reports false if the manager is dead, and so sends nothing.
func (m *managerRun) fate(op Operation) (fault Fault, alive bool) {
	w := m.world
	m.delay(op.Actor, op.What)
	w.mu.Lock()
	supervise := w.supervise
	w.mu.Unlock()
	if supervise != nil && !m.dead.Load() {
		fault = supervise(op)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if m.dead.Load() {
		return fault, false
	}
	if !op.Read {
		if w.writes = append(w.writes, op.Write); w.inject != nil {
			fault = w.inject(op.Write)
		}
	}
	return fault, true
}

// proxyError is a Fault's Status.
type proxyError int

func (e proxyError) Error() string { return http.StatusText(int(e)) }

func (m *managerRun) attempt(op Operation, do func() error) error {
	fault, alive := m.fate(op)
	if !alive {
		return errDead
	}
	lost := errLost
	if fault.Status != 0 {
		lost = proxyError(fault.Status)
	}
	if fault.Before != nil {
		fault.Before()
	}
	if fault.Crash {
		defer m.crash()
	}
	switch {
	case fault.Drop, fault.Status != 0 && !fault.LoseReply:
		return lost
	case fault.Late > 0:
		m.world.pending.Go(func() {
			time.Sleep(fault.Late)
			_ = do()
		})
		return errLost
	}
	err := do()
	if time.Sleep(fault.LateReply); !fault.LoseReply && !fault.Crash {
		return err
	}
	return lost
}

func (m *managerRun) writeObject(ctx context.Context, verb string, object client.Object, write func() error) error {
	kind, err := m.world.Kube.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	return m.attempt(Operation{Write: Write{What: fmt.Sprintf("%s %s %s", verb, kind.Kind, object.GetName())}, Actor: actorOf(ctx)}, func() error {
		err := write()
		if machine, is := object.(infrav1.Machine); is && err == nil {
			m.world.judgeEnd(machine)
		} else if host, is := object.(*infrav1.KeptHost); is && err == nil {
			m.world.judgeKeptEnd(host)
		}
		return err
	})
}

// RoundTrip delivers a request in memory. No socket is ever opened.
func (m *managerRun) RoundTrip(request *http.Request) (*http.Response, error) {
	w := m.world
	w.mu.Lock()
	handler := w.servers[request.URL.Hostname()]
	w.mu.Unlock()
	if handler == nil || m.dead.Load() {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: errors.New("connection refused")}
	}
	var body []byte
	if request.Body != nil {
		body, _ = io.ReadAll(request.Body)
	}
	op := Operation{Write: Write{Backend: true, What: w.target.Describe(request)}, Read: request.Method == http.MethodGet, Actor: actorOf(request.Context())}
	reply := &recordedReply{ResponseRecorder: httptest.NewRecorder()}
	deliver := func() error {
		received := request.Clone(w.ctx)
		received.Host = request.URL.Host
		received.Body = io.NopCloser(bytes.NewReader(body))
		w.mu.Lock()
		w.requests = append(w.requests, Request{request, body})
		w.mu.Unlock()
		if !op.Read {
			defer w.Nudge()
		}
		return serve(handler, reply, received)
	}
	err := m.attempt(op, deliver)
	if status, fromProxy := errors.AsType[proxyError](err); fromProxy {
		reply, err = &recordedReply{ResponseRecorder: httptest.NewRecorder()}, nil
		reply.Header().Set("Retry-After", "20")
		http.Error(reply, status.Error(), int(status))
	}
	if err != nil {
		return nil, err
	}
	response := reply.Result()
	if reply.reason != "" {
		response.Status = fmt.Sprintf("%d %s", response.StatusCode, reply.reason)
	}
	return response, nil
}

// serve lets a handler drop the connection, in the way that it would under an http.Server.
func serve(handler http.Handler, reply http.ResponseWriter, request *http.Request) (err error) {
	defer func() {
		if cause := recover(); cause == any(http.ErrAbortHandler) {
			err = errLost
		} else if cause != nil {
			panic(cause)
		}
	}()
	handler.ServeHTTP(reply, request)
	return nil
}

// recordedReply is a sim.ReasonWriter.
type recordedReply struct {
	*httptest.ResponseRecorder
	reason string
}

func (r *recordedReply) SetReason(reason string) { r.reason = reason }
