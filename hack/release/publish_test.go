package main

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/nodeyard/nodeyard/internal/sandbox/network"
	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
	"github.com/nodeyard/nodeyard/internal/tools/image"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func runner(tag, repository string) func(string) string {
	return func(variable string) string {
		return map[string]string{"GITHUB_REF_NAME": tag, "GITHUB_REPOSITORY": repository}[variable]
	}
}

func TestAForkPublishesUnderItsOwnName(t *testing.T) {
	r := &release{}
	check(t, r.aimAtGitHub(runner("v0.1.2", "Big-Corp/Nodeyard")))
	if r.image() != "ghcr.io/big-corp/nodeyard:v0.1.2" || r.source != "https://github.com/Big-Corp/Nodeyard" {
		t.Errorf("the image is %s, from %s", r.image(), r.source)
	}
	for _, tag := range []string{"v0.1.2-$(id)", "v0.1.2-a'b", "v0.1.2-a/b", "v9.0.0", "main"} {
		r := &release{archs: []string{"amd64"}}
		check(t, r.aimAtGitHub(runner(tag, "a/b")))
		if r.validate([]string{"manifests"}) == nil {
			t.Errorf("the tag %q is taken", tag)
		}
	}
}

// fakeGH keeps the files of the one release that it makes in $PUBLISHED.
const fakeGH = `#!/bin/sh -e
case $2 in
view) [ -d "$PUBLISHED" ] || { echo 'release not found' >&2; exit 1; } ;;
create) mkdir "$PUBLISHED"; for arg; do if [ -f "$arg" ]; then cp "$arg" "$PUBLISHED"; fi; done ;;
esac
`

func TestClusterctlCanUseWhatIsPublished(t *testing.T) {
	if testing.Short() {
		t.Skip("this test needs clusterctl")
	}
	set, err := programs.Ensure(t.Context(), os.Stderr)
	check(t, err)
	dir := t.TempDir()
	published, program := filepath.Join(dir, "published"), filepath.Join(dir, "gh")
	check(t, os.WriteFile(program, []byte(fakeGH), 0o700))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	t.Setenv("PUBLISHED", published)
	t.Setenv("DOCKER_CONFIG", dir)
	images := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer images.Close()

	// Compiling the real programs would take minutes.
	original := steps[1].run
	defer func() { steps[1].run = original }()
	steps[1].run = func(r *release, _ context.Context) error {
		check(t, r.writeFolder(".", map[string][]byte{"nodeyard-linux-amd64": []byte("program")}))
		return r.writeImage("nodeyard", image.Manager(r.version, map[string]string{"amd64": program}))
	}
	run := func() error {
		r := &release{registry: images.Listener.Addr().String() + "/fork", archs: []string{"amd64"}, push: true}
		check(t, r.aimAtGitHub(runner("v0.1.2", "Fork/nodeyard")))
		return r.run(t.Context(), filepath.Join(dir, "dist"), []string{"manifests", "manager"})
	}
	check(t, run())
	if err := run(); err == nil || !strings.Contains(err.Error(), "already has the release") {
		t.Errorf("a second run ends with %v", err)
	}

	shell := shellBehindFakeGitHub(t, published, set)
	shell("sha256sum --quiet -c SHA256SUMS; grep -q nodeyard-linux-amd64 SHA256SUMS; tar -tzf " + manifestsArchive + " dist/clusterctl.yaml dist/kustomize/all/components.yaml")
	components := shell("clusterctl generate provider --config clusterctl.yaml --infrastructure nodeyard")
	named := regexp.MustCompile(`image: (\S+:v0.1.2)`).FindStringSubmatch(components)
	if named == nil {
		t.Fatal("the components name no image of the release")
	}
	reference, err := name.ParseReference(named[1])
	check(t, err)
	_, err = remote.Image(reference)
	check(t, err)
	if variables := shell("clusterctl generate cluster mine -n default --config clusterctl.yaml --infrastructure nodeyard:v0.1.2 --flavor maas --list-variables"); !strings.Contains(variables, "MAAS_ENDPOINT") {
		t.Errorf("the flavor's variables are %s", variables)
	}
}

// shellBehindFakeGitHub runs scripts in a sealed network, whose one server has the release's files under GitHub's paths.
func shellBehindFakeGitHub(t *testing.T, published string, set programs.Set) func(script string) string {
	t.Helper()
	const files = "/Fork/nodeyard/releases/download/v0.1.2/"
	hosts := []string{"github.com", "modules.invalid"}
	routes := http.NewServeMux()
	routes.Handle(files, http.StripPrefix(files, http.FileServer(http.Dir(published))))
	routes.HandleFunc("modules.invalid/github.com/{owner}/nodeyard/@v/list", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "v0.1.2\n") })
	ca, err := pki.NewCA("test")
	check(t, err)
	pair, err := ca.Issue(pki.Identity{Name: "github", Hosts: hosts})
	check(t, err)
	certificate, err := pair.TLS()
	check(t, err)
	home := t.TempDir()
	check(t, ca.Write(filepath.Join(home, "ca")))
	server := httptest.NewUnstartedServer(routes)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.StartTLS()
	t.Cleanup(server.Close)

	sealed, address := network.New(false), netip.MustParseAddrPort("198.19.0.2:443")
	sealed.AddNames(address.Addr(), hosts...)
	sealed.Bind(address, server.Listener.Addr().String())
	gateway := httptest.NewServer(sealed.Gateway())
	t.Cleanup(gateway.Close)
	return func(script string) string {
		t.Helper()
		command := exec.CommandContext(t.Context(), "sh", "-ec", script)
		command.Dir, command.Env = published, []string{
			"PATH=" + set.Dir + ":" + os.Getenv("PATH"), "HOME=" + home, "HTTPS_PROXY=" + gateway.URL, "HTTP_PROXY=" + gateway.URL,
			"SSL_CERT_FILE=" + filepath.Join(home, "ca.crt"), "GOPROXY=https://modules.invalid", "CLUSTERCTL_DISABLE_VERSIONCHECK=true",
		}
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, output)
		}
		return string(output)
	}
}
