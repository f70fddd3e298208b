package prompt

import (
	"strings"
	"unicode/utf8"
)

// Columns is the width that prompts keep to.
const Columns = 80

// Wrap breaks lines between words, and indents the rest of a line like its start. A word that is too long, such
// as a URL, stays whole.
func Wrap(text string, columns int) string {
	var wrapped []string
	for line := range strings.SplitSeq(text, "\n") {
		words := strings.TrimLeft(line, " ")
		indent := line[:len(line)-len(words)]
		current := indent
		for word := range strings.SplitSeq(words, " ") {
			if current != indent && word != "" && utf8.RuneCountInString(current+word) > columns {
				wrapped, current = append(wrapped, strings.TrimRight(current, " ")), indent
			}
			current += word + " "
		}
		wrapped = append(wrapped, strings.TrimRight(current, " "))
	}
	return strings.Join(wrapped, "\n")
}
