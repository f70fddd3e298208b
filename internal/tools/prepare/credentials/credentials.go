// Package credentials reads and writes the file that `nodeyard prepare` leaves: a plain Kubernetes Secret, whose
// annotations name what was prepared.
package credentials

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
)

// Backend is a back end that can be prepared.
type Backend string

// The back ends, as commands spell them.
const (
	Proxmox Backend = "proxmox"
	MAAS    Backend = "maas"
)

// The keys of the Secrets, as the drivers read them.
const (
	ProxmoxURL    = "url"
	ProxmoxToken  = "token"
	ProxmoxSecret = "secret"
	ProxmoxCA     = "root_ca"
	MAASEndpoint  = "MAAS_ENDPOINT"
	MAASAPIKey    = "MAAS_API_KEY"
	MAASCA        = "MAAS_CA_CERT"
)

// File is the credentials for one site.
type File struct {
	Backend Backend
	// Data is the content of the Secret.
	Data map[string]string
	Site Site
	// loaded has the name, the namespace and the labels that Save keeps.
	loaded *corev1.Secret
}

// Site is what was prepared. A file that was written by hand may leave all of it empty.
type Site struct {
	// ID tells one Proxmox from another. It is the fingerprint of the cluster's CA.
	ID string
	// Pool is the resource pool, on either back end.
	Pool string
	// Storage is Proxmox's storage for disks. The credentials may be allowed to use others too.
	Storage string
	// ISOStorage and ImportStorage are for bootstrap data and for the downloads of a ProxmoxImage.
	ISOStorage, ImportStorage string
	// Bridge is Proxmox's bridge or VNet. The credentials may use each of its VLANs.
	Bridge string
	// User is the MAAS user.
	User string
	// DNSDomain is set only if the MAAS user is an admin, and so may keep a cluster's DNS record.
	DNSDomain string
}

func (s *Site) annotations() map[string]*string {
	return map[string]*string{
		"nodeyard.io/pool": &s.Pool, "nodeyard.io/storage": &s.Storage, "nodeyard.io/iso-storage": &s.ISOStorage,
		"nodeyard.io/import-storage": &s.ImportStorage, "nodeyard.io/bridge": &s.Bridge, "nodeyard.io/user": &s.User,
		"nodeyard.io/dns-domain": &s.DNSDomain, "nodeyard.io/site": &s.ID,
	}
}

// DefaultPath is where a back end's file is, unless the user names another.
func DefaultPath(backend Backend) (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("cannot tell where to keep credentials (%w): name the file", err)
	}
	return filepath.Join(dir, "nodeyard", string(backend)+".yaml"), nil
}

// Load reads a file, by default the back end's usual one. The error for a missing file is an fs.ErrNotExist.
func Load(backend Backend, path string) (File, error) {
	if path == "" {
		var err error
		if path, err = DefaultPath(backend); err != nil {
			return File{}, err
		}
	}
	secret, err := readSecret(path)
	if errors.Is(err, fs.ErrNotExist) {
		return File{}, fmt.Errorf("%s: %w: `nodeyard prepare %s` writes it", path, fs.ErrNotExist, backend)
	} else if err != nil {
		return File{}, err
	}
	file := File{Backend: backend, Data: map[string]string{}, loaded: secret}
	for key, value := range secret.Data {
		file.Data[key] = string(value)
	}
	maps.Copy(file.Data, secret.StringData)
	for key, field := range file.Site.annotations() {
		*field = secret.Annotations[key]
	}
	if key := map[Backend]string{Proxmox: ProxmoxURL, MAAS: MAASEndpoint}[backend]; file.Value(key) == "" {
		return File{}, fmt.Errorf("the Secret in %s has no key %s: name the file that `nodeyard prepare %s` wrote", path, key, backend)
	}
	return file, nil
}

func readSecret(path string) (*corev1.Secret, error) {
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	content, err := manifest.Usual.Read(path, opened)
	if err != nil {
		return nil, err
	}
	objects, err := content.Objects()
	if err != nil {
		return nil, err
	}
	secret := &corev1.Secret{}
	// The converter's error could quote a value.
	if len(objects) != 1 || objects[0].GetKind() != "Secret" || runtime.DefaultUnstructuredConverter.FromUnstructured(objects[0].Object, secret) != nil {
		return nil, fmt.Errorf("%s is not one Secret whose values are text: name the file that `nodeyard prepare` wrote", path)
	}
	return secret, nil
}

// Secret returns the credentials under a name. It has neither a namespace nor labels.
func (f File) Secret(name string) *corev1.Secret {
	secret := &corev1.Secret{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: metav1.ObjectMeta{Name: name}, StringData: maps.Clone(f.Data),
	}
	for key, field := range f.Site.annotations() {
		if *field != "" {
			metav1.SetMetaDataAnnotation(&secret.ObjectMeta, key, *field)
		}
	}
	return secret
}

// Value returns what a driver would read under a key, in either of its spellings.
func (f File) Value(key string) string {
	secret := driver.Secret(func(key string) string { return f.Data[key] })
	return cmp.Or(secret.Value("PROXMOX_"+strings.ToUpper(key)), secret.Value(key))
}

// Save replaces the file in one step, with one that only the user can read.
func (f File) Save(path string) error {
	secret := f.Secret(string(f.Backend) + "-credentials")
	if f.loaded != nil {
		kept := f.loaded.DeepCopy()
		for key := range f.Site.annotations() {
			delete(kept.Annotations, key)
		}
		kept.Name, kept.Annotations = cmp.Or(kept.Name, secret.Name), labels.Merge(kept.Annotations, secret.Annotations)
		kept.Data, kept.StringData, secret = nil, secret.StringData, kept
	}
	content, err := yaml.Marshal(secret)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// A link, as into a repository of dotfiles, stays a link.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer pending.Cleanup() //nolint:errcheck // It does nothing once the file is in place.
	if _, err := pending.Write(content); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}
