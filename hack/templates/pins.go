package main

import "text/template"

// pins are the defaults that name others' releases. A change to one replaces the control plane of every cluster that
// uses the default, once the new class is applied, so it needs a line in CHANGELOG.md.
var pins = template.FuncMap{
	// The version that `make test-guest` runs.
	"kubeVIPImage":       constant("ghcr.io/kube-vip/kube-vip:v0.9.2"),
	"kubernetesPackages": constant("https://pkgs.k8s.io/core:/stable:"),
	// The sum is that of `git show v0.28.9:Documentation/kube-flannel.yml`.
	"flannelURL":      constant("https://raw.githubusercontent.com/flannel-io/flannel/v0.28.9/Documentation/kube-flannel.yml"),
	"flannelChecksum": constant("e875824be2f552b45711dbda91af81b17eb961d00025d914d9fef18fad8f09c0"),
}

func constant(value string) func() string { return func() string { return value } }
