package main

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/crypto/x509roots/fallback/bundle"

	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
)

// sandboxFolder is the one folder in the sandbox's archive.
const sandboxFolder = "nodeyard-sandbox"

const sandboxNotice = `These are unchanged builds of Kubernetes %s, Cluster API %s and etcd, with manifests from
Cluster API and OpenShift, each by its own authors and under the Apache License 2.0, which is in LICENSE.
` + "`go version -m PROGRAM`" + ` lists the modules in a program, whose sources have their own licences.
`

func (r *release) writeManager(ctx context.Context) error {
	license, err := os.ReadFile("LICENSE")
	if err != nil {
		return fmt.Errorf("%w: run this in the root of the repository", err)
	}
	manager := image{name: r.image(), archive: "nodeyard.tar", program: "nodeyard-manager", binaries: map[string]string{}, files: []file{
		{name: "LICENSE", content: license}, {name: "etc/ssl/certs/ca-certificates.crt", content: authorities()},
	}}
	for _, arch := range r.archs {
		manager.binaries[arch] = filepath.Join(r.work, manager.program+"-"+arch)
		if err := r.compile(ctx, "nodeyard", arch, filepath.Join(r.out, "nodeyard-linux-"+arch)); err != nil {
			return err
		}
		if err := r.compile(ctx, manager.program, arch, manager.binaries[arch]); err != nil {
			return err
		}
	}
	return r.writeImage(manager)
}

// compile builds one of the programs in cmd/, static and stamped with the version.
func (r *release) compile(ctx context.Context, program, arch, path string) error {
	fmt.Println("Compiling", program, "for", arch)
	build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-o", path,
		"-ldflags=-s -w -X github.com/nodeyard/nodeyard/internal/manager/version.release="+r.version, "./cmd/"+program)
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+arch), os.Stderr
	if err := build.Run(); err != nil {
		return fmt.Errorf("compiling %s for %s: %w", program, arch, err)
	}
	return nil
}

// authorities are Mozilla's, and never the building machine's, which may trust a proxy of its own.
func authorities() (text []byte) {
	for root := range bundle.Roots() {
		// A file cannot say that an authority is trusted only up to a date.
		if root.Constraint == nil {
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return text
}

func (r *release) writeSandbox(ctx context.Context) error {
	own, err := programs.Ensure(ctx, os.Stdout)
	license, licenseErr := os.ReadFile("LICENSE")
	if err := errors.Join(err, licenseErr); err != nil {
		return err
	}
	kubemark := image{archive: "kubemark.tar", program: "kubemark", binaries: map[string]string{}, files: []file{{name: "LICENSE", content: license}}}
	for _, arch := range r.archs {
		fmt.Println("Compiling the sandbox's programs for", arch)
		root := filepath.Join(r.work, arch)
		set, err := own.Export(ctx, filepath.Join(root, sandboxFolder), arch, os.Stdout)
		if err != nil {
			return err
		}
		kubemark.name, kubemark.binaries[arch] = r.registry+"/kubemark:"+set.KubernetesVersion, set.Path("kubemark")
		if err := errors.Join(os.WriteFile(set.Path("LICENSE"), license, 0o644),
			os.WriteFile(set.Path("NOTICE"), fmt.Appendf(nil, sandboxNotice, set.KubernetesVersion, set.ClusterAPIVersion), 0o644)); err != nil {
			return err
		}
		if err := r.archive(root, sandboxFolder+"-linux-"+arch+".tar.gz"); err != nil {
			return err
		}
	}
	return r.writeImage(kubemark)
}
