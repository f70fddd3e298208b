package bootstrap

import (
	"maps"
	"slices"
	"strings"
)

// Sketch returns a stand-in for the data that a bootstrap provider would make of a configuration,
// such as a KubeadmConfig's spec, decoded from JSON. It has that data's format and jinja, so a driver
// refuses it for the same reasons. Nothing can boot from it.
func Sketch(spec map[string]any) []byte {
	if spec["format"] == "ignition" {
		return []byte(`{"ignition":{"version":"2.3.0"}}`)
	}
	var text strings.Builder
	text.WriteString("## template: jinja\n#cloud-config\nruncmd: []\n")
	sketchValue(&text, spec)
	return []byte(text.String())
}

func sketchValue(text *strings.Builder, value any) {
	switch value := value.(type) {
	case string:
		if jinjaTag.MatchString(value) {
			text.WriteString("# " + strings.ReplaceAll(value, "\n", "\n# ") + " \n")
		}
	case []any:
		for _, item := range value {
			sketchValue(text, item)
		}
	case map[string]any:
		for _, key := range slices.SortedFunc(maps.Keys(value), inRenderingOrder) {
			// Add mends a key whose comment looks like jinja.
			if key != "sshAuthorizedKeys" {
				sketchValue(text, value[key])
			}
		}
	}
}

// inRenderingOrder puts the commands that run after the join last, since they may use what the others set.
func inRenderingOrder(a, b string) int {
	switch aLast, bLast := strings.HasPrefix(a, "post"), strings.HasPrefix(b, "post"); {
	case aLast == bLast:
		return strings.Compare(a, b)
	case aLast:
		return 1
	default:
		return -1
	}
}
