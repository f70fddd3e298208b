// Package image builds container images of static programs, with no base image and no daemon.
package image

import (
	"bytes"
	"encoding/pem"
	"errors"
	"io"
	"maps"
	"os"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"

	"github.com/nodeyard/nodeyard"
)

// ManagerProgram is the file that the manager's Deployment runs.
const ManagerProgram = "nodeyard-manager"

// Image is one program and a few files. The same input gives the same digest.
type Image struct {
	// Program is the entry point's name, in the root.
	Program string
	Version string
	// Binaries are the program's paths on this machine, by architecture.
	Binaries map[string]string
	Files    []File
	// Source is the URL of the repository that it was built from. It may be empty.
	Source string
}

// License is the project's, as a file for an image.
func License() File { return File{Name: "LICENSE", Content: nodeyard.License} }

// Manager describes the image of Nodeyard's manager.
func Manager(version string, binaries map[string]string) Image {
	return Image{Program: ManagerProgram, Version: version, Binaries: binaries, Files: []File{
		License(), {Name: "etc/ssl/certs/ca-certificates.crt", Content: Authorities()},
	}}
}

// Authorities are Mozilla's, and never the building machine's, which may trust a proxy of its own.
func Authorities() (text []byte) {
	for root := range bundle.Roots() {
		// A file cannot say that an authority is trusted only up to a date.
		if root.Constraint == nil {
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return text
}

// Index builds the image for all of its architectures.
func (i Image) Index() (v1.ImageIndex, error) {
	var index v1.ImageIndex = empty.Index
	for _, arch := range slices.Sorted(maps.Keys(i.Binaries)) {
		built, err := i.build(arch)
		if err != nil {
			return nil, err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: built, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: arch}}})
	}
	return index, nil
}

func (i Image) build(arch string) (v1.Image, error) {
	program, err := os.ReadFile(i.Binaries[arch])
	var packed bytes.Buffer
	if err := errors.Join(err, WriteTar(&packed, append([]File{{Name: i.Program, Content: program, Executable: true}}, i.Files...))); err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed.Bytes())), nil },
		tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	labels := map[string]string{"org.opencontainers.image.title": i.Program, "org.opencontainers.image.version": i.Version, "org.opencontainers.image.licenses": "Apache-2.0"}
	if i.Source != "" {
		labels["org.opencontainers.image.source"] = i.Source
	}
	base, err := mutate.ConfigFile(mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON), &v1.ConfigFile{
		OS: "linux", Architecture: arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{User: "65532:65532", Entrypoint: []string{"/" + i.Program}, Labels: labels},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}
