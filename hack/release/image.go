package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// image is one static program, on no base.
type image struct {
	// name is the reference with its tag, archive the file in images/, and program the entry point.
	name, archive, program string
	// binaries are paths, by architecture.
	binaries map[string]string
	files    []file
}

// writeImage writes an OCI archive with all architectures under one name.
func (r *release) writeImage(i image) error {
	fmt.Println("Packing the image", i.name)
	tag := i.name[strings.LastIndex(i.name, ":")+1:]
	var index v1.ImageIndex = empty.Index
	for _, arch := range r.archs {
		built, err := i.build(arch, tag)
		if err != nil {
			return err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: built, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: arch}}})
	}
	dir := filepath.Join(r.work, "image-"+i.program)
	folder, err := layout.Write(dir, empty.Index)
	if err == nil {
		err = folder.AppendIndex(index, layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": tag, "io.containerd.image.name": i.name}))
	}
	if err != nil {
		return err
	}
	return r.archive(dir, "images/"+i.archive)
}

func (i image) build(arch, tag string) (v1.Image, error) {
	program, err := os.ReadFile(i.binaries[arch])
	var packed bytes.Buffer
	if err := errors.Join(err, writeTar(&packed, append([]file{{name: i.program, content: program, executable: true}}, i.files...))); err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed.Bytes())), nil },
		tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON), &v1.ConfigFile{
		OS: "linux", Architecture: arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User: "65532:65532", Entrypoint: []string{"/" + i.program},
			Labels: map[string]string{"org.opencontainers.image.title": i.program, "org.opencontainers.image.version": tag, "org.opencontainers.image.licenses": "Apache-2.0"},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}
