package bootstrap

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// quote writes valid UTF-8 as a YAML string on one line of ASCII, in which jinja finds no tag.
func quote(text string) string {
	var out strings.Builder
	out.WriteByte('"')
	for i, r := range text {
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case r == '\n':
			out.WriteString(`\n`)
		case r > 0xffff:
			fmt.Fprintf(&out, `\U%08x`, r)
		case r > 0x7f:
			fmt.Fprintf(&out, `\u%04x`, r)
		case r < ' ' || r == 0x7f || r == '{' || r == ':' && endsInMIMEHeader(text[:i]):
			fmt.Fprintf(&out, `\x%02x`, r)
		default:
			out.WriteRune(r)
		}
	}
	out.WriteByte('"')
	return out.String()
}

// cloud-init parses user data as MIME if "mime-version:" is anywhere in its first 4 KiB.
func endsInMIMEHeader(text string) bool {
	const name = "mime-version"
	return strings.EqualFold(text[max(0, len(text)-len(name)):], name)
}

func quoteAll(texts []string) []string {
	all := make([]string, len(texts))
	for i, text := range texts {
		all[i] = quote(text)
	}
	return all
}

// quoted is always written in quotes, because YAML 1.1 reads a bare 52:54:00:12:34:56 as a number.
type quoted string

func (q quoted) MarshalYAML() (any, error) {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: string(q)}, nil
}

func quotedAll[T fmt.Stringer](values []T) []quoted {
	all := make([]quoted, len(values))
	for i, value := range values {
		all[i] = quoted(value.String())
	}
	return all
}
