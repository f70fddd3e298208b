package doctor

import (
	"cmp"
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/tools/diagnostics"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
)

// imageKey reports false if a machine names no image.
func imageKey(b managerenv.Backend, machine infrav1.Machine) (setKey, bool) {
	user, is := machine.(infrav1.ImageUser)
	if !is || user.GetImageRef() == nil {
		return setKey{}, false
	}
	return setKey{infrav1.GroupVersion.WithKind(b.Image.Name).GroupKind(), client.ObjectKey{Namespace: machine.GetNamespace(), Name: user.GetImageRef().Name}}, true
}

// useImage makes a change to an image concern the clusters whose machines name it.
func (s *desiredState) useImage(from *coreObject, b managerenv.Backend, object client.Object) {
	if template, is := object.(infrav1.MachineTemplate); is {
		if key, names := imageKey(b, machineOf(template)); names {
			s.use(from, key.kind, key.Name)
		}
	}
}

// findImage reports whether a group can be checked further: it names no image, or one that is there.
func (e *evaluation) findImage(ctx context.Context, g *group) bool {
	key, names := imageKey(g.backend, g.machine)
	if !names {
		return true
	}
	image := g.backend.Image.New()
	switch err := e.source.Get(ctx, key.ObjectKey, image); {
	case err == nil:
		g.image = driver.ImageOf(image)
		return true
	case errors.Is(err, errRefused):
	case meta.IsNoMatchError(err):
		e.Findings.Add(Fault, g.name, "it names a "+key.kind.Kind+", and the cluster does not serve that kind", "upgrade Nodeyard, with its CRDs")
	case !apierrors.IsNotFound(err):
		e.Findings.Add(Unchecked, g.name, key.kind.Kind+" "+key.Name+" cannot be read: "+err.Error(), "ask for permission to read it")
	default:
		e.tellMissing(g.name, key.kind.Kind, key.Name)
	}
	return false
}

// checkImages leaves out those that a change does not concern.
func (e *evaluation) checkImages(ctx context.Context, groups []*group) error {
	named := map[setKey]bool{}
	for _, g := range groups {
		key, _ := imageKey(g.backend, g.machine)
		named[key] = true
	}
	for _, b := range slices.DeleteFunc(slices.Clone(e.backends), func(b managerenv.Backend) bool { return b.Image == nil }) {
		for _, namespace := range e.namespaces() {
			images, err := b.Image.List(ctx, e.source, client.InNamespace(namespace))
			if err != nil && !meta.IsNoMatchError(err) {
				e.Findings.Add(Unchecked, "", "the images are not checked, because "+err.Error(), "ask for permission to list them")
			}
			for _, image := range images {
				key := setKey{infrav1.GroupVersion.WithKind(b.Image.Name).GroupKind(), client.ObjectKeyFromObject(image)}
				if e.change == nil || named[key] || e.change.given[key] || e.change.given[secretOf(image)] {
					e.checkImage(ctx, b, image)
				}
			}
		}
	}
	return ctx.Err()
}

func secretOf(image infrav1.Image) setKey {
	return setKey{secretKind, client.ObjectKey{Namespace: image.GetNamespace(), Name: cmp.Or(image.GetCredentialsRef(), &infrav1.CredentialsReference{}).Name}}
}

// checkImage picks a copy for every host, since any may come to need one.
func (e *evaluation) checkImage(ctx context.Context, b managerenv.Backend, object infrav1.Image) {
	name := describe(b.Image.Name, object)
	s := e.serverFor(ctx, b, name, object.GetNamespace(), object.GetCredentialsRef())
	if s == nil {
		return
	}
	keeper, _ := s.connection.(driver.ImageKeeper)
	image := driver.ImageOf(object)
	site, err := keeper.ImageSite(ctx, image)
	if err != nil {
		e.tell(Fault, name, err.Error())
		return
	}
	var able, unable []string
	site.Hosts = slices.DeleteFunc(site.Hosts, e.closed(s).Closed)
	for _, host := range site.Hosts {
		if _, refusal := keeper.PickCopy(ctx, image, host, func(string) bool { return false }); refusal != nil {
			unable, err = append(unable, host), cmp.Or(err, refusal)
		} else {
			able = append(able, host)
		}
	}
	switch {
	case len(site.Hosts) == 0:
		e.Findings.Add(Fault, name, "no host that accepts new VMs has its storage active", "check the hosts and that storage")
		return
	case len(able) == 0:
		e.tell(Fault, name, err.Error())
		return
	case err != nil:
		problem, remedy := diagnostics.Split(err.Error(), "fix that on each of those hosts")
		e.Findings.Add(Warning, name, "no copy can be made on "+driver.Enumerate(unable)+", because "+problem, remedy)
	}
	e.pass(name, "a copy can be made on %s", driver.Enumerate(able))
	if !slices.ContainsFunc(image.Claim.Copies, infrav1.ImageCopy.Usable) {
		e.Findings.Add(Note, name, "only its first download can check its URL, its checksum and the size of its disk", "watch its status until a copy is Ready")
	}
}
