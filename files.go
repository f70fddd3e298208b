// Package nodeyard embeds the project's manifests, so that its binary works outside the checkout.
package nodeyard

import "embed"

// Files holds config/, templates/, examples/ and clusterctl's metadata.yaml.
//
//go:embed config templates examples metadata.yaml
var Files embed.FS

// License goes into the images.
//
//go:embed LICENSE
var License []byte
