package main

import (
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/nodeyard/nodeyard/internal/tools/install"
)

// clusterctl takes only absolute paths, and fills in variables.
const configHead = `# For ` + "`clusterctl --config`" + `. Set NODEYARD_DIST to this folder, unless that is ./dist.
providers:
`

func (r *release) writeManifests(context.Context) error {
	config := []byte(configHead)
	for _, part := range install.Parts() {
		dir := path.Join("clusterctl", part.Label(), r.version)
		files, err := part.Repository(r.image())
		if err := errors.Join(err, r.writeFolder(dir, files)); err != nil {
			return err
		}
		config = fmt.Appendf(config, "  - name: %s\n    type: InfrastructureProvider\n    url: ${NODEYARD_DIST:=${PWD}/dist}/%s/%s\n", part.Provider(), dir, install.ComponentsFile)
	}
	bases, err := install.Bases(r.image())
	for name, files := range bases {
		err = errors.Join(err, r.writeFolder(path.Join("kustomize", name), files))
	}
	return errors.Join(err, r.writeFolder(".", install.Folder{"clusterctl.yaml": config}))
}
