package pveschema

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// check judges the parameters of a request, or the parts of a property string.
func (p properties) check(values map[string]string) error {
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if _, given := values[name]; !given && !bool(p[name].Optional) && p[name].Alias == "" {
			problems = append(problems, fmt.Errorf("%s: missing", name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		found, known := p.lookup(name)
		_, hasRequired := values[found.Requires]
		if !known {
			problems = append(problems, fmt.Errorf("%s: unknown", name))
		} else if found.Requires != "" && !hasRequired {
			problems = append(problems, fmt.Errorf("%s: requires %s", name, found.Requires))
		} else if err := found.check(values[name]); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", name, err))
		}
	}
	return errors.Join(problems...)
}

func (p property) check(value string) error {
	switch {
	case p.Type == "boolean" && value != "0" && value != "1":
		return fmt.Errorf("%q is not 0 or 1", value)
	case p.Type == "integer" && !matches(`[+-]?\d+`, value), p.Type == "number" && !matches(`[+-]?\d+(\.\d+)?([eE][+-]?\d+)?`, value):
		return fmt.Errorf("%q is not of type %s", value, p.Type)
	case p.Enum != nil && !slices.Contains(p.Enum, value):
		return fmt.Errorf("%q is not in the enumeration", value)
	case p.MaxLength > 0 && utf8.RuneCountInString(value) > p.MaxLength:
		return fmt.Errorf("longer than %d characters", p.MaxLength)
	case p.Pattern != "" && !matches(p.Pattern, value):
		return fmt.Errorf("%q does not match the pattern", value)
	}
	n, _ := strconv.ParseFloat(value, 64)
	if least, err := p.Minimum.Float64(); err == nil && n < least {
		return fmt.Errorf("%s is below the minimum of %s", value, p.Minimum)
	}
	if most, err := p.Maximum.Float64(); err == nil && n > most {
		return fmt.Errorf("%s is above the maximum of %s", value, p.Maximum)
	}
	return p.Format.check(value)
}

func (f format) check(value string) error {
	if f.keys != nil {
		return f.keys.checkString(value)
	}
	if keys, known := namedStrings[f.name]; known {
		return keys.checkString(value)
	}
	name, isList := strings.CutSuffix(f.name, "-list")
	items := []string{value}
	if isList {
		items = strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(",; ", r) })
	}
	for _, item := range items {
		if pattern, known := namedPatterns[name]; known && !matches(pattern, item) {
			return fmt.Errorf("%q is not a %s", item, name)
		}
	}
	return nil
}

// checkString judges a property string, such as virtio=MAC,bridge=vmbr0.
func (p properties) checkString(text string) error {
	values := map[string]string{}
	for part := range strings.SplitSeq(text, ",") {
		key, value, named := strings.Cut(part, "=")
		if !named {
			key, value = p.defaultKey(), part
		}
		pairs := map[string]string{key: value}
		if alias := p[key]; alias.Alias != "" {
			pairs = map[string]string{alias.Alias: value, alias.KeyAlias: key}
			delete(pairs, "")
		}
		for key, value := range pairs {
			if _, given := values[key]; given || value == "" {
				return fmt.Errorf("%s: empty or given twice", key)
			}
			values[key] = value
		}
	}
	return p.check(values)
}

func (p properties) defaultKey() string {
	for key, candidate := range p {
		if candidate.DefaultKey {
			return key
		}
	}
	return "(no key)"
}

var (
	fromPerl = strings.NewReplacer("(?^:", "(?:", "(?^i:", "(?i:", "{,", "{0,")
	// compiled holds a *regexp.Regexp for each pattern.
	compiled sync.Map
)

func matches(pattern, value string) bool {
	cached, _ := compiled.Load(pattern)
	expression, known := cached.(*regexp.Regexp)
	if !known {
		expression = regexp.MustCompile(`^(?:` + fromPerl.Replace(pattern) + `)$`)
		compiled.Store(pattern, expression)
	}
	return expression.MatchString(value)
}
