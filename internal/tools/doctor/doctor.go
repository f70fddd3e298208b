// Package doctor finds what would keep machines from coming up, in a management cluster or in files.
// It asks the drivers what the controllers would ask them, and makes none of the calls that they propose.
package doctor

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/claims/address"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/tools/diagnostics"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
)

// The levels of findings, gravest first.
const (
	// Fault keeps something from working.
	Fault diagnostics.Level = "Fault"
	// Warning works now, and is a risk.
	Warning diagnostics.Level = "Warning"
	// Note is something that could not be checked.
	Note diagnostics.Level = "Note"
)

// Report is the outcome of an examination.
type Report struct {
	Passed   []Pass           `json:"passed"`
	Findings diagnostics.List `json:"findings"`
}

// Pass is something that was found in order.
type Pass struct {
	Object string `json:"object"`
	Result string `json:"result"`
}

// source is a management cluster or a set of files.
type source interface {
	client.Reader
	// find reads an object of a kind that Nodeyard has no type for.
	find(ctx context.Context, kind schema.GroupKind, key client.ObjectKey) (*unstructured.Unstructured, error)
	// wasRefused is true for an object that is left out, and whose faults have been reported.
	wasRefused(kind schema.GroupKind, key client.ObjectKey) bool
	// missing is the finding about something that an object names, and that is not there.
	missing(what string) (level diagnostics.Level, problem, remedy string)
}

// evaluation is one run of the doctor.
type evaluation struct {
	Report
	source  source
	manager *managerenv.Manager
	// namespace is empty for all.
	namespace string
	// offline is true for files.
	offline bool

	backends []managerenv.Backend
	// servers are by the fingerprint of their credentials, and in the order of their first use.
	servers     map[string]*server
	serverOrder []*server
	holdings    []holding
	addresses   *address.DryRun
	dryRuns     int
}

func newEvaluation(from source, m *managerenv.Manager, namespace string) *evaluation {
	return &evaluation{Report: Report{Passed: []Pass{}, Findings: diagnostics.List{}}, source: from, manager: m, namespace: namespace, servers: map[string]*server{}}
}

// examine checks the clusters and machines of some back ends.
func (e *evaluation) examine(ctx context.Context, backends []manager.Backend) error {
	for _, entry := range backends {
		b, err := e.manager.Backend(entry, e.namespace)
		if err != nil {
			return err
		}
		e.backends = append(e.backends, b)
	}
	found, err := e.readDesired(ctx)
	if err != nil {
		return err
	}
	if err := e.readHoldings(ctx, manager.Kinds(backends)); err != nil {
		return err
	}
	if !e.offline {
		e.checkDefaults(ctx)
		if len(found.groups) == 0 && e.namespace != "" {
			e.Findings.Add(Note, "", "no cluster in the namespace "+e.namespace+" has machines of Nodeyard's kinds", "choose another namespace with -n, or all namespaces with -A")
		}
	}
	for _, c := range found.clusters {
		e.checkCluster(ctx, c)
	}
	e.checkGroups(ctx, found.groups)
	for _, c := range found.clusters {
		e.checkNetworks(c)
	}
	if err := e.checkEndpoints(ctx, found.clusters); err != nil {
		return err
	}
	for _, s := range e.serverOrder {
		e.preflight(ctx, s)
	}
	return ctx.Err()
}

func (e *evaluation) finish() *Report {
	e.Findings.Sort(Fault, Warning, Note)
	return &e.Report
}

func (e *evaluation) pass(object, format string, args ...any) {
	e.Passed = append(e.Passed, Pass{object, fmt.Sprintf(format, args...)})
}

// tell adds a message that has its remedy in it, as those of drivers and conditions do.
func (e *evaluation) tell(level diagnostics.Level, object, message string) {
	problem, remedy := diagnostics.Split(message, "fix the problem, and run the check again")
	e.Findings.Add(level, object, problem, remedy)
}

func (e *evaluation) tellMissing(object, kind, name string) {
	level, problem, remedy := e.source.missing(kind + " " + name)
	e.Findings.Add(level, object, problem, remedy)
}

func describe(kind string, object client.Object) string {
	return kind + " " + client.ObjectKeyFromObject(object).String()
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
