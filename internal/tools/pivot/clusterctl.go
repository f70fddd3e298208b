package pivot

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"

	utilversion "k8s.io/apimachinery/pkg/util/version"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard/internal/manager/version"
	"github.com/nodeyard/nodeyard/internal/sandbox"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
	"github.com/nodeyard/nodeyard/internal/tools/install"
)

const repositoryFolder = "clusterctl"

// provider is an entry of clusterctl's configuration.
type provider struct {
	Name string                    `json:"name"`
	Type clusterctlv1.ProviderType `json:"type"`
	URL  string                    `json:"url"`

	flag, version string
}

// clusterAPIProviders line up with programs.Providers.
var clusterAPIProviders = []provider{
	{Name: "cluster-api", Type: clusterctlv1.CoreProviderType, flag: "--core"},
	{Name: "kubeadm", Type: clusterctlv1.BootstrapProviderType, flag: "--bootstrap"},
	{Name: "kubeadm", Type: clusterctlv1.ControlPlaneProviderType, flag: "--control-plane"},
}

func (p *Pivot) clusterctlConfig() string { return p.path(repositoryFolder, "clusterctl.yaml") }

// writeRepository gives clusterctl all that it installs, so that it downloads nothing. It returns
// the flags of `clusterctl init` that name the providers.
func (p *Pivot) writeRepository() ([]string, error) {
	metadata, err := os.ReadFile(p.programs.Metadata())
	if err != nil {
		return nil, err
	}
	var providers []provider
	for i, built := range programs.Providers {
		components, err := os.ReadFile(p.programs.Components(built))
		if err != nil {
			return nil, err
		}
		entry := clusterAPIProviders[i]
		entry.version = p.programs.ClusterAPIVersion
		if components, err = asReleased(components, built.Image+":"+entry.version); err != nil {
			return nil, fmt.Errorf("%s: %w", p.programs.Components(built), err)
		}
		if entry.URL, err = p.writeRelease(built.Label, entry.version, components, metadata); err != nil {
			return nil, err
		}
		providers = append(providers, entry)
	}
	files, err := install.All.Repository(p.journal.Image.Reference)
	if err != nil {
		return nil, err
	}
	own := provider{Name: install.All.Provider(), Type: clusterctlv1.InfrastructureProviderType, flag: "--infrastructure", version: providerVersion(version.Get().Version, files[metadataFile])}
	if own.URL, err = p.writeRelease(install.All.Label(), own.version, files[install.ComponentsFile], files[metadataFile]); err != nil {
		return nil, err
	}
	providers = append(providers, own)

	config, err := yaml.Marshal(map[string]any{"providers": providers, "cert-manager": map[string]string{"url": fileURL(p.certManagerFile()), "version": certManagerVersion}})
	var flags []string
	for _, entry := range providers {
		flags = append(flags, entry.flag, entry.Name+":"+entry.version)
	}
	return flags, errors.Join(err, os.WriteFile(p.clusterctlConfig(), config, 0o600))
}

const metadataFile = "metadata.yaml"

func (p *Pivot) writeRelease(label, version string, components, metadata []byte) (string, error) {
	path := p.path(repositoryFolder, label, version, "components.yaml")
	dir := filepath.Dir(path)
	return fileURL(path), errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(path, components, 0o600), os.WriteFile(filepath.Join(dir, metadataFile), metadata, 0o600))
}

func fileURL(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

var developmentImage = regexp.MustCompile(`(?m)^( +)image: \S+/k8s-staging-cluster-api/\S+\n +imagePullPolicy: Always$`)

// asReleased makes the two changes with which Cluster API's own release turns its source into components.
func asReleased(components []byte, image string) ([]byte, error) {
	if len(developmentImage.FindAll(components, -1)) != 1 {
		return nil, errors.New("found no image of Cluster API to replace")
	}
	return developmentImage.ReplaceAll(components, []byte("${1}image: "+image+"\n${1}imagePullPolicy: IfNotPresent")), nil
}

// providerVersion is this program's if that is a release. clusterctl moves nothing to a version
// below that of the bootstrap cluster.
func providerVersion(own string, metadataText []byte) string {
	var metadata clusterctlv1.Metadata
	parsed, err := utilversion.ParseSemantic(own)
	if errors.Join(err, yaml.Unmarshal(metadataText, &metadata)) != nil || parsed.BuildMetadata() != "" ||
		parsed.LessThan(utilversion.MustParseSemantic(sandbox.ProviderVersion)) || metadata.GetReleaseSeriesForVersion(parsed) == nil {
		return sandbox.ProviderVersion
	}
	return own
}

func (p *Pivot) logOf(verb string) string { return p.path("clusterctl-" + verb + ".log") }

// clusterctl runs one of its commands. Each line is on the disk before clusterctl goes on.
func (p *Pivot) clusterctl(ctx context.Context, verb string, args ...string) error {
	log, err := os.OpenFile(p.logOf(verb), os.O_CREATE|os.O_WRONLY|os.O_TRUNC|os.O_SYNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	command := exec.CommandContext(ctx, p.programs.Path(programs.Clusterctl), append([]string{verb, "--config", p.clusterctlConfig(), "-v=1"}, args...)...)
	// With its own XDG_CONFIG_HOME, it finds none of the user's overrides.
	command.Env = append(os.Environ(), "CLUSTERCTL_DISABLE_VERSIONCHECK=true", "CLUSTER_TOPOLOGY=true", "EXP_KUBEADM_BOOTSTRAP_FORMAT_IGNITION=true",
		"XDG_CONFIG_HOME="+p.path(repositoryFolder), "HOME="+p.path(repositoryFolder))
	command.Stdout, command.Stderr = log, log
	// It dies with this process, and holds the lock until it has. The signal comes when the starting thread ends.
	command.SysProcAttr, command.ExtraFiles = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}, []*os.File{p.lock}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := command.Run(); err != nil {
		output, _ := os.ReadFile(log.Name()) // The exit status is then all that is known.
		if _, message, found := strings.Cut(string(output), "\nError: "); found {
			message, _, _ = strings.Cut(message, "\n")
			err = errors.New(message)
		}
		return errors.Join(ctx.Err(), fmt.Errorf("clusterctl %s: %w. Its log is %s", verb, err, log.Name()))
	}
	return nil
}
