package pivot

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/manager"
)

// claim is what must be the same in both copies of an object.
type claim struct {
	Kind   string `json:"kind"`
	Holder string `json:"holder"`
	Mark   string `json:"mark"`
	ID     string `json:"id,omitempty"`
}

// holder is a machine, an infrastructure cluster or an image.
type holder struct {
	kind string
	infrav1.Object
}

// holdersIn lists those of a namespace, or of all if it is empty.
func holdersIn(ctx context.Context, cluster client.Reader, namespace string) ([]holder, error) {
	all := manager.Kinds(manager.Backends)
	holders, err := appendHolders(ctx, nil, cluster, namespace, all.Machines)
	if err == nil {
		holders, err = appendHolders(ctx, holders, cluster, namespace, all.Clusters)
	}
	if err == nil {
		holders, err = appendHolders(ctx, holders, cluster, namespace, all.Images)
	}
	return holders, err
}

func appendHolders[T infrav1.Object](ctx context.Context, holders []holder, cluster client.Reader, namespace string, all []kinds.Kind[T]) ([]holder, error) {
	for _, kind := range all {
		objects, err := kind.List(ctx, cluster, client.InNamespace(namespace))
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			holders = append(holders, holder{kind.Name, object})
		}
	}
	return holders, nil
}

func claimsIn(ctx context.Context, cluster client.Reader, namespace string) ([]claim, error) {
	holders, err := holdersIn(ctx, cluster, namespace)
	var claims []claim
	for _, h := range holders {
		if own := kinds.OwnClaim(h.Object); own != nil {
			claims = append(claims, claim{Kind: h.kind, Holder: kinds.Holder(h), Mark: own.Mark, ID: own.ID})
		}
	}
	return claims, err
}

// without returns the claims that others lacks.
func without(claims, others []claim) []claim {
	has := map[claim]bool{}
	for _, other := range others {
		has[other] = true
	}
	return slices.DeleteFunc(slices.Clone(claims), func(c claim) bool { return has[c] })
}

func describe(claims []claim) string {
	const shown = 3
	var names []string
	for _, c := range claims[:min(len(claims), shown)] {
		names = append(names, c.Kind+" "+c.Holder)
	}
	if len(claims) > shown {
		names = append(names, fmt.Sprintf("and %d more", len(claims)-shown))
	}
	return strings.Join(names, ", ")
}
