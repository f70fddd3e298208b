// Package doctor finds what would keep machines from coming up, in a management cluster or in files.
// It asks the drivers what the controllers would ask them, and makes none of the calls that they propose.
package doctor

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/claims/address"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/tools/diagnostics"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
)

// The levels of findings, gravest first.
const (
	// Fault keeps something from working.
	Fault diagnostics.Level = "Fault"
	// Unchecked is something that was asked about, and could not be checked. The check has then not passed.
	Unchecked diagnostics.Level = "Unchecked"
	// Warning works now, and is a risk.
	Warning diagnostics.Level = "Warning"
	// Note is a limit of the check that leaves its result standing.
	Note diagnostics.Level = "Note"
)

// Report is the outcome of an examination.
type Report struct {
	Passed   []Pass           `json:"passed"`
	Findings diagnostics.List `json:"findings"`
	// Changes are what files would do to the machines of a management cluster.
	Changes []Change `json:"changes,omitempty"`
}

// Pass is something that was found in order.
type Pass struct {
	Object string `json:"object"`
	Result string `json:"result"`
}

// source is a management cluster, a set of files, or the one under the other.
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
	// files is true if there are files, and offline if there is nothing else.
	files, offline bool
	// change is nil unless files are laid over a management cluster.
	change *change
	// used are the objects that a cluster or a class has been seen to refer to.
	used    map[setKey]bool
	schemas schemas

	backends []managerenv.Backend
	// servers are by the fingerprint of their credentials, and in the order of their first use.
	servers      map[string]*server
	serverOrder  []*server
	holdings     []holding
	maintenances kinds.Maintenances
	addresses    *address.DryRun
	dryRuns      int
}

func newEvaluation(from source, m *managerenv.Manager, namespace string) *evaluation {
	return &evaluation{Report: Report{Passed: []Pass{}, Findings: diagnostics.List{}}, source: from, manager: m, namespace: namespace, servers: map[string]*server{},
		used: map[setKey]bool{}, schemas: schemas{}}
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
	e.checkDefaults(ctx)
	if !e.files && len(found.groups) == 0 && e.namespace != "" {
		if err := e.explainEmpty(ctx); err != nil {
			return err
		}
	}
	if e.change != nil {
		e.compare(found)
	}
	for _, c := range found.clusters {
		e.checkCluster(ctx, c)
	}
	if err := e.checkImages(ctx, found.groups); err != nil {
		return err
	}
	e.checkGroups(ctx, found.groups)
	for _, c := range found.clusters {
		e.checkNetworks(c)
		e.checkHosted(c)
	}
	for _, g := range found.groups {
		e.checkTalos(g)
		e.checkKubeVIP(g)
		e.checkSpread(g)
		e.checkReuse(g)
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
	e.Findings.Sort(Fault, Unchecked, Warning, Note)
	return &e.Report
}

func (e *evaluation) pass(object, format string, args ...any) {
	e.Passed = append(e.Passed, Pass{object, fmt.Sprintf(format, args...)})
}

// fault also takes back that the object was found in order.
func (e *evaluation) fault(object, problem, remedy string) {
	e.Passed = slices.DeleteFunc(e.Passed, func(p Pass) bool { return p.Object == object })
	e.Findings.Add(Fault, object, problem, remedy)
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
