// Package version says which build this is.
package version

import (
	"cmp"
	"runtime"
	"runtime/debug"
)

// release is stamped by `make release`.
var release string

// Info describes the running binary.
type Info struct {
	// Version is a release's, or that which Go derived from the source, or "dev".
	Version string `json:"version"`
	// Commit is empty if the build did not record one.
	Commit     string `json:"commit,omitempty"`
	ClusterAPI string `json:"clusterAPI,omitempty"`
	Go         string `json:"go"`
	Platform   string `json:"platform"`
}

// Get returns that of this binary.
func Get() Info {
	info := Info{Version: release, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if build, known := debug.ReadBuildInfo(); known {
		if build.Main.Version != "(devel)" {
			info.Version = cmp.Or(info.Version, build.Main.Version)
		}
		for _, setting := range build.Settings {
			if setting.Key == "vcs.revision" {
				info.Commit = setting.Value
			}
		}
		for _, module := range build.Deps {
			if module.Path == "sigs.k8s.io/cluster-api" {
				info.ClusterAPI = module.Version
			}
		}
	}
	info.Version = cmp.Or(info.Version, "dev")
	return info
}
