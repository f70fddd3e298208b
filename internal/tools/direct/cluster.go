package direct

import (
	"context"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// ClusterDriver tells what a cluster would get, and changes nothing.
type ClusterDriver interface {
	FailureDomains(ctx context.Context, cluster infrav1.Cluster) ([]string, error)
	// Endpoint is for a cluster that has no claim yet.
	Endpoint(ctx context.Context, cluster driver.Cluster[infrav1.Cluster]) (Endpoint, error)
}

// Endpoint says where a cluster's would come from. The zero value needs nothing more.
type Endpoint struct {
	// Range, if not nil, must have an address to spare.
	Range *driver.AddressRange
	// OneInstance is true if it would be the address of a single machine.
	OneInstance bool
	// Hosted is true if the control plane's provider supplies it.
	Hosted bool
}

// Clusters wraps a connection whose driver takes cluster settings of the type C.
func Clusters[C any](connection driver.Connection, settings func(infrav1.Cluster, infrav1.Machine) C) ClusterDriver {
	return clusters[C]{connection, settings}
}

type clusters[C any] struct {
	connection driver.Connection
	settings   func(infrav1.Cluster, infrav1.Machine) C
}

func (d clusters[C]) FailureDomains(ctx context.Context, cluster infrav1.Cluster) ([]string, error) {
	if connection, able := d.connection.(driver.FailureDomainDriver[C]); able {
		return connection.FailureDomains(ctx, d.settings(cluster, nil))
	}
	return nil, nil
}

func (d clusters[C]) Endpoint(ctx context.Context, c driver.Cluster[infrav1.Cluster]) (Endpoint, error) {
	settings := d.settings(c.Settings, nil)
	switch connection := d.connection.(type) {
	case driver.EndpointPlanner[C]:
		plan := connection.PlanEndpoint(settings)
		if c.Host != "" || plan.FromControlPlane {
			return Endpoint{Hosted: plan.FromControlPlane}, nil
		}
		if plan.Range == nil {
			return Endpoint{}, driver.ErrNoEndpointRange
		}
		return Endpoint{Range: plan.Range}, nil
	case driver.EndpointInstancePicker[C]:
		return Endpoint{OneInstance: c.Host == ""}, nil
	case driver.EndpointDriver[C]:
		choice, err := connection.PickEndpoint(ctx, driver.Cluster[C]{Name: c.Name, Settings: settings, Host: c.Host, Claim: c.Claim})
		if preflighter, able := connection.(driver.EndpointPreflighter); able && err == nil && choice.Host != "" {
			err = preflighter.PreflightEndpoint()
		}
		return Endpoint{}, err
	default:
		return Endpoint{}, nil
	}
}
