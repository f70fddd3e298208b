package kinds

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// ImageOf reads the image that a machine of a back end names. The result is zero if the machine names none, or if
// there is no such image.
func (all All) ImageOf(ctx context.Context, reader client.Reader, backendName string, machine infrav1.Machine) (driver.Image, error) {
	user, is := machine.(infrav1.ImageUser)
	if !is || user.GetImageRef() == nil {
		return driver.Image{}, nil
	}
	for _, kind := range all.Images {
		if image := kind.New(); kind.Backend == backendName {
			if err := reader.Get(ctx, client.ObjectKey{Namespace: machine.GetNamespace(), Name: user.GetImageRef().Name}, image); err != nil {
				return driver.Image{}, client.IgnoreNotFound(err)
			}
			return driver.ImageOf(image), nil
		}
	}
	return driver.Image{}, nil
}
