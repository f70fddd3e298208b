package takeover

import (
	"context"
	"errors"
	"fmt"

	"github.com/nodeyard/nodeyard/internal/tools/diagnostics"
)

// Check changes nothing. Before the switch it finds what stands in the way or would be lost, and
// afterwards what is left to do.
func (t *Takeover) Check(ctx context.Context) (*Report, error) {
	found, err := t.discover(ctx)
	if err != nil {
		return nil, err
	}
	return t.check(ctx, found)
}

func (t *Takeover) check(ctx context.Context, found site) (*Report, error) {
	r := &Report{Backend: t.backend.Name, Switched: found.switched(), Machines: len(found.machines().objects), Findings: diagnostics.List{}}
	owners, err := t.readOwners(ctx)
	if err != nil {
		return nil, err
	}
	err = errors.Join(t.checkOldManager(ctx, r), t.checkWebhooks(ctx, r, found), t.checkCredentials(ctx, r, found),
		t.checkReferences(ctx, r, "Nodeyard", found.shipped(), t.convertingClasses(r, found)))
	if r.Switched {
		t.checkAdoption(r, found, owners)
	} else {
		owners.requirePaused(r)
		t.checkMachines(r, found, owners)
		err = errors.Join(err, t.checkPatches(ctx, r), t.checkConversion(ctx, r, found))
		for _, k := range found {
			t.checkCRD(r, k)
			t.checkObjects(ctx, r, k)
		}
		r.Findings = append(r.Findings, t.provider.notes...)
	}
	r.sort()
	return r, err
}

// gate is what a switch and a revert have to pass.
func gate(r *Report, acceptLosses bool) error {
	switch {
	case r.Findings.Count(Blocker, Step) > 0:
		return &RefusedError{r, "resolve each blocker and complete each step above, and run this command again"}
	case r.Findings.Count(Loss) > 0 && !acceptLosses:
		return &RefusedError{r, "the settings above would be lost; add --accept-losses if you can do without them"}
	default:
		return nil
	}
}

// deleters are the labels and annotations of tools that delete what is no longer in their source.
var deleters = []struct{ tool, key string }{
	{"Helm", "meta.helm.sh/release-name"}, {"Flux", "kustomize.toolkit.fluxcd.io/name"}, {"Flux", "helm.toolkit.fluxcd.io/name"},
	{"Argo CD", "argocd.argoproj.io/tracking-id"}, {"Argo CD", "argocd.argoproj.io/instance"},
}

func (t *Takeover) checkCRD(r *Report, k *kind) {
	crd := describe("CRD", k.installed)
	if isInterim(k.installed) {
		r.add(Blocker, crd, "A revert was interrupted", "run `nodeyard takeover revert` again, with the same backup")
		return
	}
	for _, version := range k.unknownVersions() {
		r.add(Blocker, crd, fmt.Sprintf("Objects may be stored as %s, which Nodeyard cannot read", version),
			fmt.Sprintf("run `nodeyard takeover prepare %s` while the old provider runs; if %s is its latest version, upgrade it first", t.backend.Name, version))
	}
	if isOurs(k.installed) {
		return
	}
	const harm = "can delete or overwrite this CRD, and deleting it deletes every object of its kind"
	for _, d := range deleters {
		if k.installed.Labels[d.key]+k.installed.Annotations[d.key] != "" {
			r.add(Blocker, crd, d.tool+" "+harm, fmt.Sprintf("stop %s from managing the CRD without pruning it, and remove %s from the CRD", d.tool, d.key))
		}
	}
	if len(k.installed.OwnerReferences) > 0 {
		r.add(Blocker, crd, "Its owner "+harm, "stop the operator that installed the provider from managing it, and remove the CRD's owner references")
	}
}
