package pivot

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// copyAbandoned gives the new cluster the reservations that keep abandoned instances off. No claim
// stands behind them, so no move would bring them. It returns those of other namespaces.
func (p *Pivot) copyAbandoned(ctx context.Context) (others []claim, _ error) {
	var reservations infrav1.NodeyardReservationList
	if err := p.source.List(ctx, &reservations); err != nil {
		return nil, err
	}
	abandoned := map[string]bool{}
	for _, r := range reservations.Items {
		abandoned[r.Spec.Mark] = abandoned[r.Spec.Mark] || r.Spec.Abandoned != nil
	}
	for _, r := range reservations.Items {
		switch {
		case !abandoned[r.Spec.Mark]:
		case !strings.HasPrefix(r.Spec.Holder, p.Cluster.Namespace+"/"):
			others = append(others, claim{Kind: "the abandoned " + r.Spec.HolderKind, Holder: r.Spec.Holder})
		default:
			r.ObjectMeta = metav1.ObjectMeta{Name: r.Name, Labels: r.Labels, Annotations: r.Annotations}
			if err := p.target.Create(ctx, &r); client.IgnoreAlreadyExists(err) != nil {
				return nil, err
			}
		}
	}
	return others, nil
}
