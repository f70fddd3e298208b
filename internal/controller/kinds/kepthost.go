package kinds

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// KeptHost serves every back end whose machines can reuse hosts.
var KeptHost = For(&infrav1.KeptHost{}, &infrav1.KeptHostList{})

// KeptHostName is stored, so it must not change.
func KeptHostName(machineKind, id string) string {
	return strings.ToLower(strings.TrimSuffix(machineKind, "Machine") + "-" + id)
}

// claimant is the name from which an object's mark is computed. A KeptHost has its last machine's mark, and a copy of
// it under another name has none.
func claimant(object client.Object) string {
	if kept, is := object.(*infrav1.KeptHost); is && kept.Name == KeptHostName(kept.Spec.MachineKind, kept.Spec.Claim.ID) {
		_, name, _ := strings.Cut(kept.Spec.Claim.Holder, "/")
		return name
	}
	return object.GetName()
}

// Reusing returns the kind of a back end's machines, if those can reuse hosts and the CRD of KeptHosts is installed.
func (all All) Reusing(backendName string) (Kind[infrav1.Machine], bool) {
	for _, kind := range all.Machines {
		if _, can := kind.New().(infrav1.HostReuser); can && kind.Backend == backendName && !all.NoKeptHosts {
			return kind, true
		}
	}
	return Kind[infrav1.Machine]{}, false
}

// KeptHosts returns those of one back end whose claims are their own. They must not be changed.
func (all All) KeptHosts(ctx context.Context, reader client.Reader, backendName string, options ...client.ListOption) ([]*infrav1.KeptHost, error) {
	kind, can := all.Reusing(backendName)
	if !can {
		return nil, nil
	}
	hosts, err := KeptHost.List(ctx, reader, options...)
	if meta.IsNoMatchError(err) {
		return nil, nil
	}
	return slices.DeleteFunc(hosts, func(h *infrav1.KeptHost) bool { return h.Spec.MachineKind != kind.Name || OwnClaim(h) == nil }), err
}
