package main

import (
	"fmt"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"

	"github.com/nodeyard/nodeyard/internal/tools/image"
)

// nameAnnotation has an image's whole reference, in its archive.
const nameAnnotation = "io.containerd.image.name"

// writeImage writes an OCI archive with all architectures under one name, as images/REPOSITORY.tar.
func (r *release) writeImage(repository string, i image.Image) error {
	name := r.registry + "/" + repository + ":" + i.Version
	fmt.Println("Packing the image", name)
	i.Source = r.source
	index, err := i.Index()
	if err != nil {
		return err
	}
	r.images = append(r.images, builtImage{name, index})
	dir := filepath.Join(r.work, "image-"+i.Program)
	folder, err := layout.Write(dir, empty.Index)
	if err == nil {
		err = folder.AppendIndex(index, layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": i.Version, nameAnnotation: name}))
	}
	if err != nil {
		return err
	}
	return r.archive(dir, "images/"+repository+".tar")
}
