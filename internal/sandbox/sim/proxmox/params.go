package proxmox

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Params are a request's parameters, from its path, query and body.
type Params map[string]string

func (p Params) has(name string) bool {
	_, given := p[name]
	return given
}

func (p Params) flag(name string) bool { return p[name] == "1" }

func (p Params) number(name string, fallback int) int {
	if !p.has(name) {
		return fallback
	}
	return atoi(p[name])
}

// atoi returns zero for what is not a number.
func atoi(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func splitList(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ';' || r == ' ' })
}

// A rule returns what is wrong with a value, in Proxmox's words, or "".
type rule func(value string) string

type rules map[string]rule

const (
	notInSchema = "property is not defined in schema and the schema does not allow additional properties"
	notOptional = "property is missing and it is not optional"
	unbounded   = math.MaxInt32
)

func anyText(string) string { return "" }

func boolean(value string) string {
	if value != "0" && value != "1" {
		return fmt.Sprintf("type check ('boolean') failed - got '%s'", value)
	}
	return ""
}

func integer(least, most int) rule {
	return func(value string) string {
		n, err := strconv.Atoi(value)
		if err != nil {
			return fmt.Sprintf("type check ('integer') failed - got '%s'", value)
		}
		return within(float64(n), least, most)
	}
}

func decimal(most int) rule {
	return func(value string) string {
		n, err := strconv.ParseFloat(value, 64)
		if err != nil || math.IsNaN(n) {
			return fmt.Sprintf("type check ('number') failed - got '%s'", value)
		}
		return within(n, 0, most)
	}
}

func within(n float64, least, most int) string {
	switch {
	case n < float64(least):
		return fmt.Sprintf("value must have a minimum value of %d", least)
	case n > float64(most):
		return fmt.Sprintf("value must have a maximum value of %d", most)
	}
	return ""
}

func oneOf(values ...string) rule {
	return func(value string) string {
		if !slices.Contains(values, value) {
			return fmt.Sprintf("value '%s' does not have a value in the enumeration '%s'", value, strings.Join(values, ", "))
		}
		return ""
	}
}

func upTo(length int) rule {
	return func(value string) string {
		if utf8.RuneCountInString(value) > length {
			return fmt.Sprintf("value may only be %d characters long", length)
		}
		return ""
	}
}

func matching(pattern, problem string) rule {
	expression := regexp.MustCompile(`^(?:` + pattern + `)$`)
	return func(value string) string {
		if !expression.MatchString(value) {
			return problem
		}
		return ""
	}
}

func pattern(pattern string) rule { return matching(pattern, "value does not match the regex pattern") }

func format(pattern, why string) rule { return matching(pattern, "invalid format - "+why+"\n") }

func listOf(item rule) rule {
	return func(list string) string {
		for _, value := range splitList(list) {
			if problem := item(value); problem != "" {
				return problem
			}
		}
		return ""
	}
}

func validVMID(value string) string {
	if problem := integer(math.MinInt, math.MaxInt)(value); problem != "" {
		return problem
	}
	return vmidFormat(value)
}

const dnsLabel = `[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?`

var (
	vmidFormat = format(`[1-9]\d{2,8}`, "value does not look like a valid VM ID")
	dnsName    = format(dnsLabel+`(?:\.`+dnsLabel+`)*`, "value does not look like a valid DNS name")
	nodeName   = format(dnsLabel, "value does not look like a valid node name")
	storageID  = format(`(?i)[a-z][a-z0-9_.-]*[a-z0-9]`, "storage ID contains illegal characters")
	poolID     = format(`[\w.-]+(?:/[\w.-]+){0,2}`, "pool name contains illegal characters")
	configID   = format(`(?i)[a-z][a-z0-9_-]+`, "invalid configuration ID")
	tagList    = listOf(format(`(?i)[a-z0-9_][a-z0-9_+.-]*`, "invalid characters in tag"))
	diskSize   = format(`\d+(?:\.\d+)?[KMGT]?`, "value does not look like a valid disk size")
	natural    = integer(0, unbounded)
)
