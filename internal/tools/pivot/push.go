package pivot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	capiyaml "sigs.k8s.io/cluster-api/util/yaml"

	"github.com/nodeyard/nodeyard/internal/manager/version"
	"github.com/nodeyard/nodeyard/internal/tools/image"
	"github.com/nodeyard/nodeyard/internal/tools/statefile"
)

// pushedImage is an image that nodes can pull.
type pushedImage struct {
	// Reference names the digest.
	Reference     string   `json:"reference"`
	Architectures []string `json:"architectures"`
	// Source stands for the repository and the programs.
	Source string `json:"source,omitempty"`
	// PullSecret is a Docker config.json, or empty.
	PullSecret []byte `json:"pullSecret,omitempty"`
}

// Push gets everything that Finish needs from outside the site: it pushes the manager's image,
// pulls it as a node would, and downloads cert-manager's manifest. So it comes before any machine.
func (p *Pivot) Push(ctx context.Context, registry Registry) error {
	checked, err := registry.check(ctx, p.Site)
	if err != nil {
		return err
	}
	if checked.privateCA {
		p.say("Warning: the certificate of %s is not from a public CA. Unless the machines' image trusts it, they cannot pull the manager: "+
			"interrupt this command, and add the CA to the Cluster as docs/guides/self-managed.md shows", checked.repository.RegistryStr())
	}
	if err := p.downloadCertManager(ctx); err != nil {
		return errors.Join(ctx.Err(), fmt.Errorf("cannot download cert-manager, which Cluster API needs: %w. You can also save that file as %s", err, p.certManagerFile()))
	}
	through := []remote.Option{remote.WithContext(ctx), remote.WithTransport(registryTransport{ctx, p.Site.transport()})}
	asUser := append(slices.Clone(through), remote.WithAuthFromKeychain(authn.DefaultKeychain))
	pushed := &pushedImage{Architectures: slices.Sorted(maps.Keys(checked.programs)), Source: checked.source()}
	reference, found := p.earlierPush(pushed.Source, asUser)
	if !found {
		if reference, err = p.pushImage(ctx, checked, asUser); err != nil {
			return errors.Join(ctx.Err(), err)
		}
	}
	pushed.Reference = reference.String()
	if pushed.PullSecret, err = checkPull(reference, checked.pullAuth, through); err != nil {
		return errors.Join(ctx.Err(), err)
	}
	return p.record(func(j *journal) { j.Image = pushed })
}

// source changes whenever the image might. It is empty if that is not known without building.
func (c plan) source() string {
	source := []string{c.repository.String()}
	for _, arch := range slices.Sorted(maps.Keys(c.programs)) {
		file, err := os.Stat(c.programs[arch].path)
		if err != nil {
			return ""
		}
		source = append(source, arch, fmt.Sprint(file.Size(), file.ModTime().UnixNano()))
	}
	return strings.Join(source, " ")
}

// earlierPush spares a second run the packing of an image that the registry still has.
func (p *Pivot) earlierPush(source string, options []remote.Option) (name.Digest, bool) {
	if earlier := p.journal.Image; earlier == nil || source == "" || earlier.Source != source {
		return name.Digest{}, false
	}
	reference, err := name.NewDigest(p.journal.Image.Reference)
	if err == nil {
		_, err = remote.Head(reference, options...)
	}
	return reference, err == nil
}

func (p *Pivot) pushImage(ctx context.Context, checked plan, options []remote.Option) (name.Digest, error) {
	index, err := p.buildImage(ctx, checked.programs)
	if err != nil {
		return name.Digest{}, err
	}
	digest, err := index.Digest()
	if err != nil {
		return name.Digest{}, err
	}
	// A tag of its own replaces no image of the user's, and keeps the registry from collecting this one.
	tag := checked.repository.Tag(notInTag.ReplaceAllString(version.Get().Version, "_") + "-" + digest.Hex[:12])
	p.say("Uploading %s", tag)
	if err := remote.WriteIndex(tag, index, options...); err != nil {
		return name.Digest{}, pushError(checked.repository, err)
	}
	return checked.repository.Digest(digest.String()), nil
}

var notInTag = regexp.MustCompile(`[^\w.-]`)

func (p *Pivot) buildImage(ctx context.Context, programs map[string]program) (_ v1.ImageIndex, err error) {
	work := p.path("build")
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()
	binaries := map[string]string{}
	for arch, found := range programs {
		if found.clone != "" {
			p.say("Compiling the manager for %s. The first time, this takes some minutes", arch)
		}
		if binaries[arch], err = found.binary(ctx, arch, work); err != nil {
			return nil, err
		}
	}
	return image.Manager(version.Get().Version, binaries).Index()
}

// checkPull returns the content of the Secret with which nodes pull, if they need one.
func checkPull(reference name.Digest, auth *authn.AuthConfig, through []remote.Option) ([]byte, error) {
	as, remedy := authn.Anonymous, "make the repository public, or pass --pull-credentials with a login that may only read"
	if auth != nil {
		as, remedy = authn.FromConfig(*auth), "correct the login in the file of --pull-credentials"
	}
	_, err := remote.Get(reference, append(through, remote.WithAuth(as))...)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the image is in %s, but nodes could not pull it: %s (%w)", reference.Context(), remedy, err)
	case auth == nil:
		return nil, nil
	}
	return json.Marshal(dockerConfig{Auths: map[string]authn.AuthConfig{reference.RegistryStr(): *auth}})
}

// certManagerFile is where clusterctl expects it.
func (p *Pivot) certManagerFile() string {
	return p.path(repositoryFolder, "cert-manager", certManagerVersion, "cert-manager.yaml")
}

func (p *Pivot) certManagerObjects() ([]unstructured.Unstructured, error) {
	manifest, err := os.ReadFile(p.certManagerFile())
	if err != nil {
		return nil, err
	}
	return parseCertManager(manifest)
}

func parseCertManager(manifest []byte) ([]unstructured.Unstructured, error) {
	objects, err := capiyaml.ToUnstructured(manifest)
	if err != nil || !slices.ContainsFunc(objects, func(o unstructured.Unstructured) bool { return o.GetKind() == "Deployment" }) {
		return nil, errors.New("it is not cert-manager's manifest")
	}
	return objects, nil
}

func (p *Pivot) downloadCertManager(ctx context.Context) error {
	if _, err := p.certManagerObjects(); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(p.certManagerFile()), 0o700); err != nil {
		return err
	}
	p.say("Downloading cert-manager %s", certManagerVersion)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.Site.certManager(), http.NoBody)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Transport: p.Site.transport(), Timeout: 2 * requestTimeout}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	const maxBytes = 32 << 20
	manifest, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxBytes))
	if err == nil && response.StatusCode != http.StatusOK {
		err = errors.New(response.Status)
	}
	if err == nil {
		_, err = parseCertManager(manifest)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", request.URL, err)
	}
	return statefile.Write(p.certManagerFile(), manifest, 0o600)
}
