package convert

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// savedAs is how a file's text is turned into bytes.
type savedAs struct {
	mark     string
	encoding encoding.Encoding
}

var encodings = []savedAs{
	{"\xef\xbb\xbf", encoding.Nop},
	{"\xff\xfe", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
	{"\xfe\xff", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
}

// decode leaves bytes that are not UTF-8 as they are, such as a comment in Latin-1.
func decode(content []byte) (string, savedAs, error) {
	saved := savedAs{"", encoding.Nop}
	// UTF-16 without a mark shows in the zero byte of its first character.
	if zero := bytes.IndexByte(content[:min(2, len(content))], 0); zero >= 0 {
		saved.encoding = encodings[2-zero].encoding
	}
	for _, known := range encodings {
		if bytes.HasPrefix(content, []byte(known.mark)) {
			saved = known
		}
	}
	text, err := saved.encoding.NewDecoder().Bytes(content[len(saved.mark):])
	return string(text), saved, err
}

func (s savedAs) encode(text string) ([]byte, error) {
	content, err := s.encoding.NewEncoder().Bytes([]byte(text))
	return append([]byte(s.mark), content...), err
}

var toLineFeeds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// cutLine returns the first line of a text, and its ending.
func cutLine(text string) (line, ending, rest string) {
	end := strings.IndexAny(text, "\r\n")
	if end < 0 {
		return text, "", ""
	}
	next := end + 1
	if strings.HasPrefix(text[end:], "\r\n") {
		next++
	}
	return text[:end], text[end:next], text[next:]
}

// withEndingsOf gives each line the ending that it had in the original, and a new line that of the one before it.
func withEndingsOf(original, text string) string {
	if !strings.Contains(original, "\r") {
		return text
	}
	_, last, _ := cutLine(original)
	endings := map[string][]string{}
	for original != "" {
		var line, ending string
		if line, ending, original = cutLine(original); ending != "" {
			endings[line] = append(endings[line], ending)
		}
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		line, ends := strings.CutSuffix(line, "\n")
		out.WriteString(line)
		if known := endings[line]; len(known) > 0 {
			last, endings[line] = known[0], known[1:]
		}
		if ends {
			out.WriteString(last)
		}
	}
	return out.String()
}

func startsWithMarker(text, marker string) bool {
	rest, has := strings.CutPrefix(text, marker)
	return has && (rest == "" || rest[0] == '\r' || isSpace(rest[0]))
}

func startsDocument(text string) bool { return startsWithMarker(text, "---") }

// splitDocuments cuts before each line ---, and after each line of three dots.
func splitDocuments(text string) (documents []string) {
	start, ended := 0, false
	for rest := text; rest != ""; _, _, rest = cutLine(rest) {
		if at := len(text) - len(rest); at > start && (ended || startsDocument(rest)) {
			documents, start = append(documents, text[start:at]), at
		}
		ended = startsWithMarker(rest, "...")
	}
	return append(documents, text[start:])
}

const maskPrefix = "nodeyardmask"

// mask stands words in for parts of a text that YAML would stumble over.
type mask struct {
	prefix string
	hidden []string
	words  map[string]string
}

// newMask makes words that the text cannot contain.
func newMask(text string) *mask {
	sum := sha256.Sum256([]byte(text))
	return &mask{prefix: fmt.Sprintf("%s%x", maskPrefix, sum[:8]), words: map[string]string{}}
}

func (m *mask) hide(part string) string {
	if m.words[part] == "" {
		m.words[part] = m.prefix + strconv.Itoa(len(m.hidden)) + "z"
		m.hidden = append(m.hidden, part)
	}
	return m.words[part]
}

// variable matches clusterctl's, Flux's and Terraform's, with braces in a default to a depth of two.
var variable = regexp.MustCompile(`\$\{(?:[^{}\r\n]|\{(?:[^{}\r\n]|\{[^{}\r\n]*\})*\})*\}`)

// hideVariables also hides bytes that are not UTF-8, and what only the library takes for the end of a line.
func (m *mask) hideVariables(text string) string {
	text = variable.ReplaceAllStringFunc(text, m.hide)
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 || r == '\u0085' || r == '\u2028' || r == '\u2029' {
			out.WriteString(m.hide(text[:size]))
		} else {
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

// loneWords matches a line that holds nothing but variables, which then stand for whole entries.
var loneWords = regexp.MustCompile(`(?m)^([ \t]*)((?:` + maskPrefix + `[0-9a-f]+z[ \t]*)+)$`)

// hideLines turns such lines into comments.
func (m *mask) hideLines(text string) string {
	return loneWords.ReplaceAllString(text, "${1}#"+m.prefix+"${2}")
}

func (m *mask) reveal(text string) string {
	parts := strings.Split(strings.ReplaceAll(text, "#"+m.prefix+m.prefix, m.prefix), m.prefix)
	for i := 1; i < len(parts); i++ {
		number, rest, _ := strings.Cut(parts[i], "z")
		if index, err := strconv.Atoi(number); err == nil && index < len(m.hidden) {
			parts[i] = m.hidden[index] + rest
		}
	}
	return strings.Join(parts, "")
}

// isVariable reports whether a value is known only once the file is rendered.
func (n *node) isVariable() bool { return strings.Contains(n.str(), maskPrefix) }
