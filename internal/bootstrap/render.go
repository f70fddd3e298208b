package bootstrap

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var (
	subscript    = regexp.MustCompile(`\[\s*["']([\w-]+)["']\s*\]`)
	variableName = regexp.MustCompile(`\A(ds|v1)(\.[\w-]+)+\z`)
)

// Render fills in a jinja template, for a back end whose cloud-init does not, and returns other data
// as it is, but unpacked. It knows variables, comments and raw blocks, and refuses the rest of jinja: a
// tenant's template must not be able to compute, or read files, in the manager.
func Render(data []byte, guest Guest) ([]byte, error) {
	data = unpack(data)
	header := jinjaHeader.Find(data)
	if header == nil {
		return data, nil
	}
	if err := guest.validate(); err != nil {
		return nil, err
	}
	t, err := parseTemplate(data[len(header):])
	if err != nil {
		return nil, errors.New("the bootstrap data has a jinja tag or block that is not closed or not opened: correct the bootstrap configuration")
	}
	var rendered []byte
	rest := 0
	for _, tag := range t.tags {
		before, source := t.text[min(rest, tag.start):tag.start], string(t.text[tag.start:tag.end])
		if source[2] == '-' {
			before = bytes.TrimRight(before, " \t\r\n")
		}
		value, err := evaluate(source, guest)
		if err != nil {
			line := 2 + bytes.Count(t.text[:tag.start], []byte("\n"))
			return nil, fmt.Errorf("line %d of the bootstrap data %w", line, err)
		}
		rendered, rest = append(append(rendered, before...), value...), t.resume(tag)
	}
	return append(rendered, t.text[rest:]...), nil
}

// resume returns where the text goes on after a tag. cloud-init has jinja drop the line break after
// all but an expression and the start of a raw block.
func (t template) resume(tag tag) int {
	source, after := t.text[tag.start:tag.end], t.text[tag.end:]
	switch control := source[len(source)-3]; {
	case control == '-':
		after = bytes.TrimLeft(after, " \t\r\n")
	case control != '+' && !t.isExpression(tag) && statementOf(string(source)) != "raw":
		after = bytes.TrimPrefix(bytes.TrimPrefix(after, []byte("\r")), []byte("\n"))
	}
	return len(t.text) - len(after)
}

func statementOf(source string) string {
	if match := statementName.FindStringSubmatch(source); match != nil {
		return match[1]
	}
	return ""
}

// evaluate's errors quote nothing but a variable's name.
func evaluate(source string, guest Guest) (string, error) {
	if statement := statementOf(source); source[1] == '#' || statement == "raw" || statement == "endraw" {
		return "", nil
	}
	name := subscript.ReplaceAllString(strings.TrimSpace(strings.Trim(source[2:len(source)-2], "-+")), ".$1")
	value := guest.variable(name)
	switch {
	case source[1] == '{' && value != "":
		return value, nil
	case source[1] == '{' && variableName.MatchString(name):
		return "", fmt.Errorf("uses the variable %s, which has no value on this back end: use another, such as ds.meta_data.local_hostname or ds.meta_data.provider_id", name)
	default:
		return "", errors.New("has jinja that this back end does not render, and Nodeyard fills in only plain variables: remove the jinja, or put it in a raw block if it is meant as text")
	}
}

// variable has the values that cloud-init would take from a NoCloud image.
func (g Guest) variable(name string) string {
	if key, fromSource := strings.CutPrefix(name, "ds.meta_data."); fromSource {
		for _, datum := range g.metaData() {
			if datum.key == strings.ReplaceAll(key, "_", "-") {
				return datum.value
			}
		}
		return ""
	}
	return map[string]string{"instance_id": g.InstanceID, "local_hostname": g.Hostname}[strings.TrimPrefix(name, "v1.")]
}
