package convert

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// patchValue converts what a patch sets, or says why it cannot.
func (c *converter) patchValue(op *node, r rewrite) (impossible string) {
	if e := op.entry("value"); e != nil {
		e.rewrite(r.value)
		return ""
	}
	from := op.get("valueFrom")
	source := from.entry("variable")
	expression := expressionFor(from.str("variable"))
	if source == nil {
		source = from.entry("template")
		match := wholeVariable.FindStringSubmatch(from.str("template"))
		if source != nil && match == nil {
			return c.patchTemplate(source.value, r)
		} else if source == nil {
			return "it has no value"
		}
		expression = match[1] + match[2]
	}
	if r.template == nil || source.value.isVariable() {
		return "a variable hides the fields that it sets"
	}
	source.become("template", newScalar(r.template(expression)))
	return ""
}

// rewrite leaves an entry unedited if its value stays the same node.
func (e *entry) rewrite(convert func(*node) *node) {
	if value := convert(e.value); value != e.value {
		e.become(e.key, value)
	}
}

var (
	wholeVariable = regexp.MustCompile(`^\s*\{\{-?\s*(?:toJson\s+(\.[\w.]+)|(\.[\w.]+)\s*\|\s*toJson)\s*-?\}\}\s*$`)
	action        = regexp.MustCompile(`\{\{.*?\}\}`)
	// logic matches an action that may print any number of fields.
	logic       = regexp.MustCompile(`(?m)\{\{-|-\}\}|\{\{\s*(if|range|with|define|block|template)\b|\bn?indent\b`)
	identifiers = regexp.MustCompile(`^[a-zA-Z_]\w*(\.[a-zA-Z_]\w*)*$`)
)

// patchTemplate converts a Go template that is YAML with actions in the place of single values.
func (c *converter) patchTemplate(n *node, r rewrite) (impossible string) {
	const tooFree = "its template is more than YAML with variables for values"
	if logic.MatchString(n.str()) {
		return tooFree
	}
	m := newMask(n.str())
	text := action.ReplaceAllStringFunc(n.str(), m.hide)
	offset := n.line
	if !strings.HasPrefix(n.text, "|") {
		offset--
	}
	d, err := parse(text, offset, &c.copies)
	if err != nil || d.root == nil {
		return tooFree
	}
	found := len(c.findings)
	d.root = r.value(d.root)
	for i := found; i < len(c.findings); i++ {
		c.findings[i].Message = m.reveal(c.findings[i].Message)
		if n.line == 0 {
			c.findings[i].Line = 0
		}
	}
	converted, err := d.print()
	if err != nil {
		return tooFree
	}
	if converted != text {
		n.setString(m.reveal(converted))
	}
	return ""
}

// expressionFor returns the Go template's for a variable such as pools[0].name.
func expressionFor(variable string) string {
	if identifiers.MatchString(variable) {
		return "." + variable
	}
	words := []string{"index", "."}
	for key := range strings.SplitSeq(variable, ".") {
		key, index, indexed := strings.Cut(strings.TrimSuffix(key, "]"), "[")
		if words = append(words, strconv.Quote(key)); indexed {
			words = append(words, index)
		}
	}
	return "(" + strings.Join(words, " ") + ")"
}

// These templates do, when Cluster API renders a patch, what the converter does to a value that is written out.

func listTemplate(expression string) string {
	return fmt.Sprintf("{{ list %s | toJson }}\n", expression)
}

func checksTemplate(expression string) string {
	return fmt.Sprintf(`{{- $checks := %s }}
{{ ternary $checks (omit $checks "skipCloudInitStatus") ($checks.skipCloudInitStatus | default false) | toJson }}
`, expression)
}

func metadataTemplate(expression string) string {
	return fmt.Sprintf("providerIDInjection: {{ get %s \"providerIDInjection\" | default false }}\n", expression)
}

const (
	// makeNet0 needs $default.
	makeNet0 = `{{- $net0 := set (omit $default) "name" "net0" }}
{{- if $net0.mtu }}{{ $_ := set $net0 "linkMtu" $net0.mtu }}{{ end }}
{{- if $net0.ipv4PoolRef }}{{ $_ := set $net0 "defaultIPv4" false }}{{ end }}
{{- if $net0.ipv6PoolRef }}{{ $_ := set $net0 "defaultIPv6" false }}{{ end }}
`
	// makeDevice takes the old NIC as its dot.
	makeDevice = `{{-   $device := omit . "ipv4PoolRef" "ipv6PoolRef" }}
{{-   with compact (list .ipv4PoolRef .ipv6PoolRef) }}{{ $_ := set $device "ipPoolRef" . }}{{ end }}
`
)

func networkTemplate(expression string) string {
	return "{{- $network := " + expression + ` }}
{{- $default := $network.default | default dict }}
` + makeNet0 + `{{- $devices := list }}
{{- range prepend ($network.additionalDevices | default list) $net0 }}
` + makeDevice + `{{-   $devices = append $devices $device }}
{{- end }}
{{ set (omit $network "default" "additionalDevices") "networkDevices" $devices | toJson }}
`
}

func defaultDeviceTemplate(expression string) string {
	return "{{- $default := " + expression + " }}\n" + makeNet0 + "{{- with $net0 }}\n" + makeDevice + "{{ list $device | toJson }}\n{{- end }}\n"
}

func deviceTemplate(expression string) string {
	return "{{- with " + expression + " }}\n" + makeDevice + "{{ toJson $device }}\n{{- end }}\n"
}
