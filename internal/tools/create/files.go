package create

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
	"github.com/nodeyard/nodeyard/internal/tools/prepare/credentials"
	"github.com/nodeyard/nodeyard/internal/tools/statefile"
)

// The files in a cluster's directory.
const (
	clusterFile    = "cluster.yaml"
	classFile      = "class.yaml"
	secretFile     = "secret.yaml"
	kubeconfigFile = "kubeconfig"
)

func (r *run) path(name string) string { return filepath.Join(r.record.Dir, name) }

// shown is a path as the user would type it.
func shown(path string) string {
	if here, err := os.Getwd(); err == nil && here != "/" {
		if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// mayWrite is true for a file that is missing, that is as the command left it, or that has the content already.
func (r *run) mayWrite(name string, content []byte) bool {
	if !exists(r.path(name)) {
		return true
	}
	present, err := os.ReadFile(r.path(name))
	return err == nil && (slices.Contains(r.record.Written, checksum(present)) || (content != nil && bytes.Equal(present, content)))
}

func (r *run) wouldOverwrite(name string) error {
	return fmt.Errorf("%s is in the way, and is not a file that this command wrote: move it away, or choose another --dir", shown(r.path(name)))
}

// write writes all of the files or, if one would overwrite the user's, none.
func (r *run) write(files map[string][]byte) error {
	// The manifest comes last, so that its presence means that the others are there.
	names := slices.DeleteFunc([]string{secretFile, classFile, kubeconfigFile, clusterFile}, func(name string) bool { return files[name] == nil })
	for _, name := range names {
		if !r.mayWrite(name, files[name]) {
			return r.wouldOverwrite(name)
		}
	}
	for _, name := range names {
		if sum := checksum(files[name]); !slices.Contains(r.record.Written, sum) {
			r.record.Written = append(r.record.Written, sum)
		}
	}
	if err := os.MkdirAll(r.record.Dir, 0o755); err != nil {
		return fmt.Errorf("%w: choose another --dir", err)
	}
	if err := cmp.Or(r.save(), ignoreInGit(r.record.Dir, secretFile, kubeconfigFile)); err != nil {
		return err
	}
	for _, name := range names {
		mode := fs.FileMode(0o644)
		if name == secretFile || name == kubeconfigFile {
			mode = 0o600
		}
		if err := statefile.Write(r.path(name), files[name], mode); err != nil {
			return err
		}
	}
	return nil
}

// ignoreInGit only ever adds to a .gitignore.
func ignoreInGit(dir string, names ...string) error {
	path := filepath.Join(dir, ".gitignore")
	present, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var lines string
	for _, name := range names {
		if !slices.Contains(strings.Fields(string(present)), "/"+name) {
			lines += "/" + name + "\n"
		}
	}
	if lines == "" {
		return nil
	} else if len(present) > 0 && !bytes.HasSuffix(present, []byte("\n")) {
		lines = "\n" + lines
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(lines)
	return errors.Join(err, file.Close())
}

// document is one file, and its objects.
type document struct {
	manifest.File
	objects []*unstructured.Unstructured
}

// readDocument parses a file again only if it has changed.
func (r *run) readDocument(path string) (document, error) {
	opened, err := os.Open(path)
	if err != nil {
		return document{}, err
	}
	defer opened.Close()
	var d document
	if d.File, err = manifest.Usual.Read(shown(path), opened); err != nil {
		return d, err
	}
	if known, has := r.parsed[path]; has && bytes.Equal(known.Content, d.Content) {
		return known, nil
	}
	if d.objects, err = d.Objects(); err == nil {
		r.parsed[path] = d
	}
	return d, err
}

// blueprint is what the files say, which the user may have edited. class and secrets may be empty.
type blueprint struct {
	manifest, class, secrets document
	cluster                  clusterv1.Cluster
}

func (r *run) readBlueprint() (*blueprint, error) {
	b := &blueprint{}
	var err error
	if b.manifest, err = r.readDocument(r.path(clusterFile)); err != nil {
		return nil, err
	}
	for name, into := range map[string]*document{classFile: &b.class, secretFile: &b.secrets} {
		if *into, err = r.readDocument(r.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	clusters := slices.DeleteFunc(slices.Clone(b.manifest.objects), func(o *unstructured.Unstructured) bool { return !isCluster(o) })
	if len(clusters) != 1 || clusters[0].GetName() != r.Name || clusters[0].GroupVersionKind().GroupVersion() != clusterv1.GroupVersion {
		return nil, fmt.Errorf("%s must hold one Cluster of %s, named %s: correct it, or choose another name or --dir", b.manifest.Name, clusterv1.GroupVersion, r.Name)
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(clusters[0].Object, &b.cluster); err != nil {
		return nil, fmt.Errorf("the Cluster in %s has a value of the wrong type (%w): correct it", b.manifest.Name, err)
	}
	return b, nil
}

func isCluster(o *unstructured.Unstructured) bool {
	return o.GroupVersionKind().GroupKind() == clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind).GroupKind()
}

func (b *blueprint) checksum() string {
	return checksum(b.manifest.Content, b.class.Content, b.secrets.Content)
}

// documents are those that are applied, in their order.
func (b *blueprint) documents(withClass bool) []document {
	all := []document{b.secrets, b.class, b.manifest}
	if !withClass {
		all = []document{b.secrets, b.manifest}
	}
	return slices.DeleteFunc(all, func(d document) bool { return len(d.objects) == 0 })
}

// variable leaves into as it is if the Cluster has no such value. Doctor reports one of the wrong type.
func (b *blueprint) variable(name string, into any) {
	for _, v := range b.cluster.Spec.Topology.Variables {
		if v.Name == name {
			_ = json.Unmarshal(v.Value.Raw, into)
		}
	}
}

// secretNames has the Secret that the Cluster names for each of its back ends.
func (b *blueprint) secretNames() map[credentials.Backend]string {
	names := map[credentials.Backend]string{}
	for _, backend := range Mixed.backends() {
		var name string
		if b.variable(string(backend)+"Credentials", &name); name != "" {
			names[backend] = name
		}
	}
	return names
}

// credentials are those that the Cluster names, and that the files hold.
func (b *blueprint) credentials() []credentials.File {
	var files []credentials.File
	for _, backend := range Mixed.backends() {
		for _, object := range slices.Concat(b.secrets.objects, b.manifest.objects) {
			var secret corev1.Secret
			if object.GetKind() == "Secret" && object.GetName() == b.secretNames()[backend] && runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &secret) == nil {
				files = append(files, credentials.File{Backend: backend, Data: dataOf(&secret)})
			}
		}
	}
	return files
}

func dataOf(secret *corev1.Secret) map[string]string {
	data := map[string]string{}
	for key, value := range secret.Data {
		data[key] = string(value)
	}
	maps.Copy(data, secret.StringData)
	return data
}

// addresses are the IPv4 ones that the cluster gives to its machines and its endpoint.
func (b *blueprint) addresses() []string {
	var (
		ranges   infrav1.AddressRange
		endpoint string
	)
	b.variable("proxmoxIPv4", &ranges)
	b.variable("endpointHost", &endpoint)
	var addresses []string
	for _, s := range spansOf(append(ranges.Addresses, endpoint, b.cluster.Spec.ControlPlaneEndpoint.Host)) {
		addresses = append(addresses, s.String())
	}
	return addresses
}

// spansOf reads addresses, ranges and networks, and skips anything else.
func spansOf(texts []string) []span {
	var spans []span
	for _, text := range texts {
		if s, err := parseSpan(text); err == nil {
			spans = append(spans, s)
		} else if address, err := parseAddress(text); err == nil {
			spans = append(spans, span{address, address})
		} else if network, err := netip.ParsePrefix(text); err == nil && network.Addr().Is4() {
			spans = append(spans, spanOf(network))
		}
	}
	return spans
}

func (b *blueprint) groups() []string {
	var names []string
	for _, group := range b.cluster.Spec.Topology.Workers.MachineDeployments {
		names = append(names, group.Name)
	}
	return names
}

func (b *blueprint) images() []string {
	var names []string
	for _, object := range b.manifest.objects {
		if object.GetKind() == "ProxmoxImage" {
			names = append(names, object.GetName())
		}
	}
	return names
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, err2 := os.Stat(b)
	return a == b || (err == nil && err2 == nil && os.SameFile(first, second))
}
