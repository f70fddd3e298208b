package memapi

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

var errUnsupported = errors.New("the API server in memory does not do that")

// Around is given each write, whose verb is that of the request or the subresource's name, and may make it.
type Around func(ctx context.Context, verb string, object client.Object, write func() error) error

// NewClient returns a client that reads from one store and writes to another, or the same. around may be nil.
func NewClient(reads, writes *Store, around Around) client.Client {
	if around == nil {
		around = func(_ context.Context, _ string, _ client.Object, write func() error) error { return write() }
	}
	return &storeClient{reads, writes, around}
}

type storeClient struct {
	reads, writes *Store
	around        Around
}

func (c *storeClient) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	return c.reads.get(key, into)
}

func (c *storeClient) List(_ context.Context, into client.ObjectList, options ...client.ListOption) error {
	return c.reads.list(into, (&client.ListOptions{}).ApplyOptions(options))
}

func (c *storeClient) Create(ctx context.Context, object client.Object, _ ...client.CreateOption) error {
	return c.around(ctx, "create", object, func() error { return c.writes.create(object) })
}

func (c *storeClient) Update(ctx context.Context, object client.Object, _ ...client.UpdateOption) error {
	return c.around(ctx, "update", object, func() error { return c.writes.update(object, false) })
}

func (c *storeClient) Patch(ctx context.Context, object client.Object, patch client.Patch, _ ...client.PatchOption) error {
	return c.around(ctx, "patch", object, func() error { return c.writes.patch(object, false, patch) })
}

func (c *storeClient) Delete(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	return c.around(ctx, "delete", object, func() error {
		return c.writes.delete(object, (&client.DeleteOptions{}).ApplyOptions(options).Preconditions)
	})
}

func (*storeClient) DeleteAllOf(context.Context, client.Object, ...client.DeleteAllOfOption) error {
	return errUnsupported
}

func (*storeClient) Apply(context.Context, runtime.ApplyConfiguration, ...client.ApplyOption) error {
	return errUnsupported
}

func (c *storeClient) Status() client.SubResourceWriter { return c.SubResource("status") }

func (c *storeClient) SubResource(name string) client.SubResourceClient { return statusClient{c, name} }

func (c *storeClient) Scheme() *runtime.Scheme { return c.writes.Scheme }

func (*storeClient) RESTMapper() meta.RESTMapper { return meta.NewDefaultRESTMapper(nil) }

func (c *storeClient) GroupVersionKindFor(object runtime.Object) (schema.GroupVersionKind, error) {
	return apiutil.GVKForObject(object, c.Scheme())
}

func (*storeClient) IsObjectNamespaced(runtime.Object) (bool, error) { return false, errUnsupported }

// statusClient serves the subresources that write an object's status, as a request's approval does too.
type statusClient struct {
	client *storeClient
	name   string
}

func (s statusClient) Update(ctx context.Context, object client.Object, _ ...client.SubResourceUpdateOption) error {
	return s.client.around(ctx, s.name, object, func() error { return s.client.writes.update(object, true) })
}

func (s statusClient) Patch(ctx context.Context, object client.Object, patch client.Patch, _ ...client.SubResourcePatchOption) error {
	return s.client.around(ctx, s.name, object, func() error { return s.client.writes.patch(object, true, patch) })
}

func (statusClient) Get(context.Context, client.Object, client.Object, ...client.SubResourceGetOption) error {
	return errUnsupported
}

func (statusClient) Create(context.Context, client.Object, client.Object, ...client.SubResourceCreateOption) error {
	return errUnsupported
}

func (statusClient) Apply(context.Context, runtime.ApplyConfiguration, ...client.SubResourceApplyOption) error {
	return errUnsupported
}
