// Package bootstrap turns bootstrap data into what a machine boots from. The data holds keys and
// tokens, so it stays in memory and no error quotes it.
package bootstrap

import (
	"encoding/json"
	"regexp"
)

// format is a kind of bootstrap data, under the name that errors give it.
type format string

const (
	formatCloudConfig format = "a cloud-config"
	formatJinja       format = "a jinja template"
	formatIgnition    format = "an Ignition config"
	formatTalos       format = "a Talos machine config"
	formatOther       format = "in a format other than cloud-config"
)

var (
	// #cloud-config-archive and #cloud-config-jsonp are other formats.
	cloudConfigHeader = regexp.MustCompile(`(?i)\A\s*#cloud-config(\s|\z)`)
	jinjaHeader       = regexp.MustCompile(`(?i)\A## template: jinja[ \t\r]*\n`)
	talosVersion      = regexp.MustCompile(`(?m)^version:[ \t]*["']?v1alpha1\b`)
	talosMachine      = regexp.MustCompile(`(?m)^machine:`)
)

func detect(data []byte) format {
	var config struct {
		Ignition *struct{} `json:"ignition"`
	}
	switch {
	case cloudConfigHeader.Match(data):
		return formatCloudConfig
	case jinjaHeader.Match(data):
		return formatJinja
	case json.Unmarshal(data, &config) == nil && config.Ignition != nil:
		return formatIgnition
	case talosVersion.Match(data) && talosMachine.Match(data):
		return formatTalos
	default:
		return formatOther
	}
}
