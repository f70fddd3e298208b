// Package escape keeps the control characters that a server or a file sends from reaching a terminal.
package escape

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
)

// Controls writes control characters as JSON does, so JSON keeps its meaning. It also replaces
// bytes that are no UTF-8, which some terminals take for control characters.
func Controls(text []byte) []byte {
	var out bytes.Buffer
	out.Grow(len(text))
	for _, r := range strings.ReplaceAll(string(text), "\r\n", "\n") {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.Bytes()
}

// LogFilter is for what Kubernetes' libraries log straight to standard error. klog quotes a value
// only if it has a single line.
type LogFilter struct{}

// Filter implements klog.LogFilter.
func (LogFilter) Filter(args []any) []any {
	filtered := make([]any, len(args))
	for i, arg := range args {
		filtered[i] = arg
		switch arg.(type) {
		case string, error, fmt.Stringer:
			text := fmt.Sprint(arg)
			if spelled := string(Controls([]byte(text))); spelled != text {
				filtered[i] = spelled
			}
		}
	}
	return filtered
}

// FilterF implements klog.LogFilter.
func (f LogFilter) FilterF(format string, args []any) (string, []any) { return format, f.Filter(args) }

// FilterS implements klog.LogFilter.
func (f LogFilter) FilterS(message string, pairs []any) (string, []any) {
	return message, f.Filter(pairs)
}
