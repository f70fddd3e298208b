package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/nodeyard/nodeyard"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
	"github.com/nodeyard/nodeyard/internal/tools/image"
)

// sandboxFolder is the one folder in the sandbox's archive.
const sandboxFolder = "nodeyard-sandbox"

const sandboxNotice = `These are unchanged builds of Kubernetes %s, Cluster API %s and etcd, with manifests from
Cluster API and OpenShift, each by its own authors and under the Apache License 2.0, which is in LICENSE.
` + "`go version -m PROGRAM`" + ` lists the modules in a program, whose sources have their own licences.
`

func (r *release) writeManager(ctx context.Context) error {
	binaries := map[string]string{}
	for _, arch := range r.archs {
		binaries[arch] = filepath.Join(r.work, image.ManagerProgram+"-"+arch)
		if err := r.compile(ctx, "nodeyard", arch, filepath.Join(r.out, "nodeyard-linux-"+arch)); err != nil {
			return err
		}
		if err := r.compile(ctx, image.ManagerProgram, arch, binaries[arch]); err != nil {
			return err
		}
	}
	return r.writeImage("nodeyard", image.Manager(r.version, binaries))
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

func (r *release) writeSandbox(ctx context.Context) error {
	own, err := programs.Ensure(ctx, os.Stdout)
	if err != nil {
		return err
	}
	kubemark := image.Image{Program: "kubemark", Binaries: map[string]string{}, Files: []image.File{image.License()}}
	for _, arch := range r.archs {
		fmt.Println("Compiling the sandbox's programs for", arch)
		root := filepath.Join(r.work, arch)
		set, err := own.Export(ctx, filepath.Join(root, sandboxFolder), arch, os.Stdout)
		if err != nil {
			return err
		}
		kubemark.Version, kubemark.Binaries[arch] = set.KubernetesVersion, set.Path("kubemark")
		if err := errors.Join(os.WriteFile(set.Path("LICENSE"), nodeyard.License, 0o644),
			os.WriteFile(set.Path("NOTICE"), fmt.Appendf(nil, sandboxNotice, set.KubernetesVersion, set.ClusterAPIVersion), 0o644)); err != nil {
			return err
		}
		if err := r.archive(root, sandboxFolder+"-linux-"+arch+".tar.gz"); err != nil {
			return err
		}
	}
	return r.writeImage("kubemark", kubemark)
}
