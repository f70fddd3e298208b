package remote

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"
)

// watchMachines watches a cluster that has nothing but what machines serves, until the session ends.
// machines may end it.
func watchMachines(t *testing.T, machines func(w io.Writer, watching bool, end func())) error {
	t.Helper()
	ctx, end := context.WithCancel(t.Context())
	defer end()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch resource, watching := path.Base(r.URL.Path), r.URL.Query().Has("watch"); {
		case resource == "cluster":
			fmt.Fprint(w, `{"status": {"infrastructureName": "c"}}`)
		case resource == "machines":
			machines(w, watching, end)
		case watching:
			<-r.Context().Done()
		default:
			fmt.Fprint(w, `{"items": []}`)
		}
	}))
	defer server.Close()
	return watch(ctx, &rest.Config{Host: server.URL}, func(*session) {}, func([]string) {})
}

// pad writes white space, and reports whether the client took it all.
func pad(w io.Writer, mebibytes int) bool {
	chunk := strings.Repeat(" \n", 1<<19)
	for range mebibytes {
		if _, err := io.WriteString(w, chunk); err != nil {
			return false
		}
	}
	return true
}

func TestAListThatIsTooLargeEndsTheSession(t *testing.T) {
	for says, items := range map[string]func(io.Writer){
		"32 MiB":         func(w io.Writer) { pad(w, 64) },
		"20,000 objects": func(w io.Writer) { fmt.Fprint(w, strings.Repeat("{},", 20_001)) },
		"in pages":       func(w io.Writer) { fmt.Fprint(w, `{}], "metadata": {"continue": "more"}, "padding": [`) },
	} {
		err := watchMachines(t, func(w io.Writer, watching bool, end func()) {
			if watching {
				end()
				return
			}
			fmt.Fprint(w, `{"items": [`)
			items(w)
			fmt.Fprint(w, `{}]}`)
		})
		if !strings.Contains(err.Error(), says) {
			t.Errorf("want %q, got %v", says, err)
		}
	}
}

func TestAnEventThatIsTooLargeEndsTheSession(t *testing.T) {
	err := watchMachines(t, func(w io.Writer, watching bool, end func()) {
		if !watching {
			fmt.Fprint(w, `{"items": []}`)
		} else if fmt.Fprint(w, `{"type": "ADDED", "object": {`); pad(w, 64) {
			end()
		}
	})
	if !strings.Contains(err.Error(), "4 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestWatchesCannotAddObjectsWithoutEnd(t *testing.T) {
	var lists, events atomic.Int32
	err := watchMachines(t, func(w io.Writer, watching bool, end func()) {
		if !watching {
			if fmt.Fprint(w, `{"items": []}`); lists.Add(1) > 1 {
				end()
			}
			return
		}
		// Each watch is short, so no limit on one reply would do.
		for range 8 {
			n := events.Add(1)
			fmt.Fprintf(w, `{"type": "ADDED", "object": {"apiVersion": "machine.openshift.io/v1beta1", "kind": "Machine", "metadata": {"name": "m%d", "resourceVersion": "%[1]d", "labels": {"a": "%s"}}}}`,
				n, strings.Repeat("x", 1<<20))
		}
		if events.Load() > 64 {
			end()
		}
	})
	if lists.Load() < 2 {
		t.Errorf("after %d MiB of events the Machines were not listed afresh: %v", events.Load(), err)
	}
}
