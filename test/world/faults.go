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
	"reflect"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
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
	// Crash kills the manager. It is restarted a few seconds later.
	Crash bool
	// Before runs just before the write arrives.
	Before func()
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

func (m *managerRun) attempt(write Write, do func() error) error {
	w := m.world
	w.mu.Lock()
	if m.dead.Load() {
		w.mu.Unlock()
		return errDead
	}
	w.writes = append(w.writes, write)
	var fault Fault
	if w.inject != nil {
		fault = w.inject(write)
	}
	w.mu.Unlock()

	if fault.Before != nil {
		fault.Before()
	}
	if fault.Crash {
		defer m.crash()
	}
	switch {
	case fault.Drop:
		return errLost
	case fault.Late > 0:
		w.pending.Go(func() {
			time.Sleep(fault.Late)
			_ = do()
		})
		return errLost
	}
	if err := do(); !fault.LoseReply && !fault.Crash {
		return err
	}
	return errLost
}

func (m *managerRun) writeObject(_ context.Context, verb string, object client.Object, write func() error) error {
	return m.attempt(Write{What: fmt.Sprintf("%s %s %s", verb, reflect.TypeOf(object).Elem().Name(), object.GetName())}, write)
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
	reply := &recordedReply{ResponseRecorder: httptest.NewRecorder()}
	deliver := func() error {
		received := request.Clone(w.ctx)
		received.Host = request.URL.Host
		received.Body = io.NopCloser(bytes.NewReader(body))
		w.mu.Lock()
		w.requests = append(w.requests, Request{request, body})
		w.mu.Unlock()
		handler.ServeHTTP(reply, received)
		return nil
	}
	var err error
	if request.Method == http.MethodGet {
		err = deliver()
	} else {
		err = m.attempt(Write{Backend: true, What: w.Rig.Describe(request)}, deliver)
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

// recordedReply is a sim.ReasonWriter.
type recordedReply struct {
	*httptest.ResponseRecorder
	reason string
}

func (r *recordedReply) SetReason(reason string) { r.reason = reason }
