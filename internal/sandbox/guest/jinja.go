package guest

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

// instanceData returns cloud-init's variables, by their dotted names.
func instanceData(boot sim.Boot) map[string]string {
	data := map[string]string{}
	for key, value := range boot.MetaData {
		data["ds.meta_data."+key] = value
		data["ds.meta_data."+strings.ReplaceAll(key, "-", "_")] = value
	}
	for name, value := range map[string]string{"local_hostname": boot.Hostname, "instance_id": boot.MetaData["instance-id"]} {
		data[name], data["v1."+name] = value, value
	}
	return data
}

var (
	// jinjaTag matches a raw block, a comment, an expression, or the start of anything else.
	jinjaTag  = regexp.MustCompile(`(?s)\{%-?\s*raw\s*-?%\}(.*?)\{%-?\s*endraw\s*-?%\}|\{#.*?#\}|\{\{(.*?)\}\}|\{[%{#]`)
	subscript = regexp.MustCompile(`\[["']([\w-]+)["']\]`)
	variable  = regexp.MustCompile(`^[A-Za-z_]\w*(\.[\w-]+)*$`)
)

// render fills in variables as cloud-init does, and refuses the rest of jinja rather than misread it.
func render(template string, data map[string]string) (string, error) {
	var failure error
	rendered := jinjaTag.ReplaceAllStringFunc(template, func(tag string) string {
		parts := jinjaTag.FindStringSubmatch(tag)
		name := subscript.ReplaceAllString(strings.TrimSpace(parts[2]), ".$1")
		value, known := data[name]
		switch {
		case known:
			return value
		case variable.MatchString(name):
			// cloud-init only logs a warning, and the boot goes on.
			return "CI_MISSING_JINJA_VAR/" + name[strings.LastIndex(name, ".")+1:]
		case failure == nil && (len(tag) == 2 || strings.HasPrefix(tag, "{{")):
			line := 2 + strings.Count(template[:strings.Index(template, tag)], "\n")
			failure = fmt.Errorf("line %d of the user data has jinja that is invalid, or beyond the plain variables, comments and raw blocks that simulated guests read", line)
		}
		return parts[1]
	})
	return rendered, failure
}
