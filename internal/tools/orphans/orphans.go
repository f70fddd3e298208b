// Package orphans finds what bears one of our marks and has no machine or image, and releases it on request.
//
// A mark does not say which management cluster wrote it. So nothing here runs by itself.
package orphans

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
)

// Warning goes with every list that is not empty.
const Warning = "Another management cluster may own these, for example after `clusterctl move` or if two management clusters share a back end. " +
	"After a restore from an old backup, they may be Nodes that are still in use. Nodeyard cannot tell these cases from real orphans."

// Type says what an orphan is.
type Type string

// The types.
const (
	// Instance is a VM, a host, a device or a hollow node.
	Instance Type = "Instance"
	// Template is a copy of an image, and File a download from which one was to be made.
	Template Type = "Template"
	File     Type = "File"
	// Address is a static one, which a NodeyardReservation and perhaps an IPAddressClaim hold.
	Address Type = "Address"
	// Reservation keeps an instance from being picked.
	Reservation Type = "Reservation"
)

// Orphan is one thing that no claim accounts for.
type Orphan struct {
	// Name is what `orphans release` takes.
	Name    string `json:"name"`
	Type    Type   `json:"type"`
	Backend string `json:"backend"`
	Server  string `json:"server"`
	ID      string `json:"id"`
	// Holder is the namespace and name of the object that had it.
	Holder string `json:"holder"`
	Mark   string `json:"mark"`
	State  string `json:"state,omitempty"`
	// NotedErase is how a MAAS host was to be erased when its machine took it.
	NotedErase infrav1.MaasDiskErase `json:"notedErase,omitempty"`
	// HolderExists is true if that object is still there, and has lost its claim.
	HolderExists bool `json:"holderExists"`

	// server is nil for an instance that could not be read, and reservation is then its record.
	server      *server
	reservation *infrav1.NodeyardReservation
	// copy is set for a Template and a File.
	copy *driver.FoundCopy
}

// Gap is credentials with which nothing could be listed.
type Gap struct {
	Backend     string `json:"backend"`
	Credentials string `json:"credentials"`
	Problem     string `json:"problem"`
}

// Result is the outcome of a search.
type Result struct {
	Orphans []Orphan `json:"orphans"`
	// Servers are those that were asked.
	Servers []string `json:"servers"`
	Gaps    []Gap    `json:"gaps"`
	Warning string   `json:"warning,omitempty"`

	servers []*server
}

// Asked names each server that was asked, after its back end.
func (s *Result) Asked() []string {
	var asked []string
	for _, at := range s.servers {
		asked = append(asked, at.Name+": "+at.identity.Server)
	}
	return slices.Compact(slices.Sorted(slices.Values(asked)))
}

// Finder searches the back ends that one management cluster has credentials for.
type Finder struct {
	Kube    client.Client
	Manager *managerenv.Manager
	// Backends are those whose kinds are Nodeyard's. The marks on any other's instances may be from before a revert.
	Backends []manager.Backend
	// Namespace is that of the credentials and the holders, or empty for all.
	Namespace string
	// Secrets name further credentials.
	Secrets []client.ObjectKey
	// DiskErase is how Release erases MAAS hosts. If it is empty, those with a NotedErase are refused.
	DiskErase infrav1.MaasDiskErase
}

// Find changes nothing.
func (f *Finder) Find(ctx context.Context) (*Result, error) {
	result := &Result{Orphans: []Orphan{}, Servers: []string{}, Gaps: []Gap{}}
	// A claim is made before what it holds, and ends after it. So claims are read last.
	if err := f.connect(ctx, result); err != nil {
		return nil, err
	}
	reservations, err := f.reservations(ctx)
	if err != nil {
		return nil, err
	}
	known, err := f.readOwners(ctx)
	if err != nil {
		return nil, err
	}
	for _, s := range result.servers {
		result.addCopies(ctx, s, known, f.inScope)
		result.addInstances(ctx, s, known, f.inScope)
	}
	for i := range reservations {
		if orphan, is := f.orphanOf(&reservations[i], known); is && f.inScope(orphan.Holder) && !result.stillHasMachine(orphan, known) {
			result.addReservation(orphan)
		}
	}
	result.name()
	if len(result.Orphans) > 0 {
		result.Warning = Warning
	}
	return result, ctx.Err()
}

func (f *Finder) inScope(holder string) bool {
	return f.Namespace == "" || strings.HasPrefix(holder, f.Namespace+"/")
}

// name puts instances first, and tells apart those that two servers or pools call the same.
func (s *Result) name() {
	slices.SortFunc(s.Orphans, func(a, b Orphan) int {
		order := []Type{Instance, Template, File, Address, Reservation}
		return cmp.Or(slices.Index(order, a.Type)-slices.Index(order, b.Type), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Mark, b.Mark))
	})
	uses := map[string]int{}
	for _, orphan := range s.Orphans {
		uses[orphan.Name]++
	}
	for i, orphan := range s.Orphans {
		if uses[orphan.Name] > 1 {
			s.Orphans[i].Name += "@" + orphan.Mark
		}
	}
}

// Choose returns the named orphans, instances first. It fails unless each name is one.
func (s *Result) Choose(names []string) ([]Orphan, error) {
	for _, name := range names {
		if !slices.ContainsFunc(s.Orphans, func(o Orphan) bool { return o.Name == name }) {
			all := make([]string, len(s.Orphans))
			for i, orphan := range s.Orphans {
				all[i] = orphan.Name
			}
			return nil, fmt.Errorf("%q is not an orphan, so nothing was released: give names that `nodeyard orphans` lists with the same flags, which are %s", name, driver.Enumerate(all))
		}
	}
	return slices.DeleteFunc(slices.Clone(s.Orphans), func(o Orphan) bool { return !slices.Contains(names, o.Name) }), nil
}
