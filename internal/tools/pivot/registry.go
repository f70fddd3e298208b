package pivot

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/nodeyard/nodeyard/internal/tools/image"
)

// Registry says where the manager's image goes.
type Registry struct {
	// Name is a host and perhaps a path. The image is Name/nodeyard.
	Name string
	// Architectures are the nodes', as Go or MAAS names them. The default is amd64.
	Architectures []string
	// PullCredentials is the path of a Docker config.json with which nodes pull. If it is empty, they pull anonymously.
	PullCredentials string
}

// plan is a Registry that has been checked.
type plan struct {
	repository name.Repository
	programs   map[string]program
	// pullAuth is nil if nodes pull anonymously.
	pullAuth  *authn.AuthConfig
	privateCA bool
}

// CheckRegistry finds what would make a push fail, and stores nothing.
func CheckRegistry(ctx context.Context, site Site, registry Registry) error {
	_, err := registry.check(ctx, site)
	return err
}

func (r Registry) check(ctx context.Context, site Site) (plan, error) {
	repository, err := r.repository()
	if err != nil {
		return plan{}, err
	}
	checked := plan{repository: repository, programs: map[string]program{}}
	architectures := r.Architectures
	if len(architectures) == 0 {
		architectures = []string{"amd64"}
	}
	for _, arch := range architectures {
		arch, _, _ = strings.Cut(arch, "/")
		if _, known := machines[arch]; !known {
			return plan{}, fmt.Errorf("the manager runs on amd64 and arm64, and the nodes are %q: leave out --registry", arch)
		}
		if checked.programs[arch], err = findProgram(arch); err != nil {
			return plan{}, err
		}
	}
	if r.PullCredentials != "" {
		if checked.pullAuth, err = readPullCredentials(r.PullCredentials, repository.Registry); err != nil {
			return plan{}, fmt.Errorf("--pull-credentials: %w", err)
		}
	}
	limited, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if err := remote.CheckPushPermission(repository.Tag("latest"), authn.DefaultKeychain, registryTransport{limited, site.transport()}); err != nil {
		return plan{}, errors.Join(ctx.Err(), pushError(repository, err))
	}
	if site.Proxy == "" {
		checked.privateCA = hasPrivateCA(limited, repository.Registry, site.transport())
	}
	return checked, nil
}

// hasPrivateCA reports whether a registry's certificate is one that a stock node would not trust.
func hasPrivateCA(ctx context.Context, registry name.Registry, through *http.Transport) bool {
	through.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
	through.TLSClientConfig.RootCAs.AppendCertsFromPEM(image.Authorities())
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+registry.RegistryStr()+"/v2/", http.NoBody)
	if err != nil {
		return false
	}
	response, err := through.RoundTrip(request)
	if err == nil {
		response.Body.Close()
	}
	_, unknown := errors.AsType[x509.UnknownAuthorityError](err)
	return unknown
}

func (r Registry) repository() (name.Repository, error) {
	given := strings.TrimSuffix(strings.TrimPrefix(r.Name, "https://"), "/")
	if strings.HasPrefix(given, "http://") {
		return name.Repository{}, fmt.Errorf("--registry %s: %w", r.Name, errPlainHTTP)
	}
	repository, err := name.NewRepository(given+"/nodeyard", name.StrictValidation)
	if err != nil {
		return repository, fmt.Errorf("--registry is %q: give a host and perhaps a path, in lower case and without a tag, such as registry.example/platform", r.Name)
	}
	host := repository.RegistryStr()
	if withoutPort, _, err := net.SplitHostPort(host); err == nil {
		host = withoutPort
	}
	if isLocal(host) {
		return repository, fmt.Errorf("--registry is %q, which on a node means the node itself: give a name or an address that the nodes can reach", r.Name)
	}
	return repository, nil
}

// isLocal reports whether a host means whichever machine asks.
func isLocal(host string) bool {
	address, _ := netip.ParseAddr(strings.Trim(host, "[]")) // A name is no address.
	return address.IsLoopback() || address.IsUnspecified() || strings.HasSuffix("."+strings.ToLower(host), ".localhost")
}

var errPlainHTTP = errors.New("nodes pull only over HTTPS: use a registry whose certificate they trust")

// registryTransport refuses plain HTTP, to which the library falls back for private addresses. It
// also gives a context to calls that take none.
type registryTransport struct {
	ctx  context.Context
	next http.RoundTripper
}

func (t registryTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	// A registry may redirect to a store of blobs, and nodes follow that.
	if request.URL.Scheme != "https" && request.Response == nil {
		return nil, errPlainHTTP
	}
	return t.next.RoundTrip(request.WithContext(t.ctx))
}

func isDenied(err error) bool {
	answer, is := errors.AsType[*transport.Error](err)
	return is && (answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusForbidden)
}

func pushError(repository name.Repository, err error) error {
	if isDenied(err) {
		return fmt.Errorf("you may not push to %s: log in with `docker login %s` or `podman login`, or check the path (%w)", repository, repository.RegistryStr(), err)
	}
	return fmt.Errorf("cannot push to %s: %w", repository, err)
}

// dockerConfig is also the format of a Secret for pulling.
type dockerConfig struct {
	Auths map[string]authn.AuthConfig `json:"auths"`
}

// readPullCredentials takes one registry's, so that no other's go into the cluster.
func readPullCredentials(path string, registry name.Registry) (*authn.AuthConfig, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if slices.Contains(data, 0) {
		return nil, fmt.Errorf("%s is not UTF-8 text: save it as UTF-8, not as UTF-16", path)
	}
	var config dockerConfig
	// The library's error would quote the file.
	if json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &config) != nil {
		return nil, fmt.Errorf("%s is not a Docker config.json", path)
	}
	for key, auth := range config.Auths {
		host, _, _ := strings.Cut(strings.TrimPrefix(key, "https://"), "/")
		if named, err := name.NewRegistry(host); err == nil && named.RegistryStr() == registry.RegistryStr() && auth.Password != "" {
			return &authn.AuthConfig{Username: auth.Username, Password: auth.Password}, nil
		}
	}
	return nil, fmt.Errorf("%s has no user and password for %s, and nodes cannot use a credential helper: write one with `podman login --authfile FILE %[2]s`", path, registry.RegistryStr())
}
