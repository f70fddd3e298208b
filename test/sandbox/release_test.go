package sandbox_test

import (
	"archive/tar"
	"bytes"
	"crypto/x509"
	"debug/buildinfo"
	"debug/elf"
	"errors"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/nodeyard/nodeyard/internal/sandbox"
)

const releasesVariable = "NODEYARD_RELEASES"

// release is a folder that `make release` wrote.
type release struct{ dir, version string }

func releases(t *testing.T) (first, next release) {
	t.Helper()
	dir := os.Getenv(releasesVariable)
	if dir == "" {
		t.Skip("this test needs two releases: run `make test-release`")
	}
	return release{filepath.Join(dir, "first"), "v0.1.0"}, release{filepath.Join(dir, "next"), "v0.1.1"}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// shell runs a script in a folder. env is all that it gets, unless it is nil.
func shell(t *testing.T, dir string, env []string, script string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-ec", script)
	command.Dir, command.Env = dir, env
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// images returns the files in an image, by architecture and name. Its entry point must be program.
func (r release) images(t *testing.T, name, program string) map[string]map[string][]byte {
	t.Helper()
	dir := t.TempDir()
	shell(t, dir, nil, "tar -xf "+sandbox.ShellQuote(filepath.Join(r.dir, "images", name+".tar")))
	outer, err := layout.ImageIndexFromPath(dir)
	check(t, err)
	check(t, validate.Index(outer))
	listed := func(index v1.ImageIndex) []v1.Descriptor {
		manifest, err := index.IndexManifest()
		check(t, err)
		return manifest.Manifests
	}
	index, err := outer.ImageIndex(listed(outer)[0].Digest)
	check(t, err)
	all := map[string]map[string][]byte{}
	for _, entry := range listed(index) {
		image, err := index.Image(entry.Digest)
		check(t, err)
		config, err := image.ConfigFile()
		check(t, err)
		if config.Config.User != "65532:65532" || config.Config.Entrypoint[0] != "/"+program || config.Architecture != entry.Platform.Architecture {
			t.Errorf("the image for %s has %+v", entry.Platform, config)
		}
		all[config.Architecture] = filesOf(t, mutate.Extract(image))
	}
	return all
}

func filesOf(t *testing.T, archive io.ReadCloser) map[string][]byte {
	t.Helper()
	defer archive.Close()
	files := map[string][]byte{}
	for entries := tar.NewReader(archive); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		check(t, err)
		files[header.Name], err = io.ReadAll(entries)
		check(t, err)
	}
}

func wantStatic(t *testing.T, name string, program []byte, machine elf.Machine) {
	t.Helper()
	file, err := elf.NewFile(bytes.NewReader(program))
	if err != nil || file.Machine != machine || file.Section(".interp") != nil {
		t.Errorf("%s is no static program for %s: %v", name, machine, err)
	}
}

func TestReleaseHasEachProgramForEachArchitecture(t *testing.T) {
	r, _ := releases(t)
	shell(t, r.dir, nil, `sha256sum --quiet -c SHA256SUMS; [ "$(find . -type f | wc -l)" = "$(($(wc -l <SHA256SUMS) + 1))" ]`)
	manager, kubemark := r.images(t, "nodeyard", "nodeyard-manager"), r.images(t, "kubemark", "kubemark")
	for arch, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		program, err := os.ReadFile(filepath.Join(r.dir, "nodeyard-linux-"+arch))
		check(t, err)
		wantStatic(t, "nodeyard", program, machine)
		wantStatic(t, "kubemark", kubemark[arch]["kubemark"], machine)
		wantStatic(t, "nodeyard-manager", manager[arch]["nodeyard-manager"], machine)
		if built, err := buildinfo.Read(bytes.NewReader(manager[arch]["nodeyard-manager"])); err != nil || path.Base(built.Path) != "nodeyard-manager" || manager[arch]["nodeyard"] != nil {
			t.Errorf("the image for %s must hold the manager's program and no other: %v", arch, err)
		}
		if !x509.NewCertPool().AppendCertsFromPEM(manager[arch]["etc/ssl/certs/ca-certificates.crt"]) {
			t.Errorf("the image for %s lacks the authorities", arch)
		}
		dir := t.TempDir()
		programs := strings.Fields(shell(t, dir, nil, "tar -xzf "+sandbox.ShellQuote(filepath.Join(r.dir, "nodeyard-sandbox-linux-"+arch+".tar.gz"))+"; find . -type f -perm -u+x"))
		for _, name := range programs {
			program, err := os.ReadFile(filepath.Join(dir, name))
			check(t, err)
			wantStatic(t, name, program, machine)
		}
		if len(programs) != 10 {
			t.Errorf("the sandbox's programs for %s are %v", arch, programs)
		}
	}
}

// demoFrom runs the demo in a home folder with no Go, no cache and no checkout.
func demoFrom(t *testing.T, home, name, script string) {
	t.Helper()
	folder := sandbox.Folder(filepath.Join(os.Getenv(workVariable), "sandbox "+name))
	t.Cleanup(func() { stopSandbox(t, folder) })
	output := shell(t, home, []string{"HOME=" + home, "PATH=/usr/bin:/bin", sandbox.FolderVariable + "=" + string(folder)}, script)
	t.Log(output)
	if !strings.Contains(output, "Cluster mixed is Available") || strings.Contains(output, "Compiling") || strings.Contains(output, "Fetching") {
		t.Error("want the cluster Available, and nothing built")
	}
}

func TestReleaseBinaryRunsTheDemoOutsideTheCheckout(t *testing.T) {
	r, _ := releases(t)
	home := t.TempDir()
	check(t, os.Symlink(r.dir, filepath.Join(home, "dist")))
	script := strings.ReplaceAll(commandsIn(t, "install/release.md", "NODEYARD_ASSETS"), "amd64", runtime.GOARCH)
	demoFrom(t, home, "released", script+"./nodeyard version | grep -x 'nodeyard "+r.version+"'")
}

func TestReleaseFromGoInstallRunsTheDemo(t *testing.T) {
	releases(t)
	const module = "github.com/nodeyard/nodeyard"
	home := t.TempDir()
	// The other modules come from the cache, as from a proxy.
	commit := shell(t, "../..", append(os.Environ(), "TO="+home), `
		git init -q --bare "$TO/nodeyard.git"; git push -q "$TO/nodeyard.git" HEAD:refs/heads/main; git -C "$TO/nodeyard.git" symbolic-ref HEAD refs/heads/main
		git rev-parse --short=12 HEAD; cd "$TO"
		export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$TO/nodeyard.git.insteadOf" GIT_CONFIG_VALUE_0=https://`+module+`
		GOPROXY="file://$(go env GOMODCACHE)/cache/download" GONOPROXY=`+module+` GOSUMDB=off GOBIN="$TO" CGO_ENABLED=0 go install `+module+`/cmd/nodeyard@main >install.log 2>&1 || { cat install.log; exit 1; }`)
	assets := strings.TrimSpace(shell(t, home, nil, "./nodeyard sandbox assets"))
	demoFrom(t, home, "installed", "NODEYARD_ASSETS="+sandbox.ShellQuote(assets)+" ./nodeyard demo; ./nodeyard version | grep "+strings.TrimSpace(commit))
}
