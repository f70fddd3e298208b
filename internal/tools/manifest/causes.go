package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// ErrTemplate is that of a file that Helm or Terraform has yet to render.
var ErrTemplate = errors.New("the file is a template")

// oddSpace looks like a space or like nothing, and is a letter to YAML.
const oddSpace = `[\x{a0}\x{1680}\x{2000}-\x{200b}\x{202f}\x{205f}\x{2060}\x{3000}]`

const buildFirst = "build it first, and pass the output of `kubectl kustomize FOLDER`"

var (
	blockStart = regexp.MustCompile(`(?:^|[:-] +)(?:[!&]\S+ +)*[|>][-+0-9]{0,2}[ \t]*$`)
	quoted     = regexp.MustCompile(`(^|[\s\[{,:])(?:"(?:\\.|[^"\\])*"|'[^']*')`)
	comment    = regexp.MustCompile(`(?:^|[ \t])#.*`)

	// Amid a value's words, such a space may be meant.
	misplacedSpace = regexp.MustCompile(`(?:^[-\s]*|[:,\[{]\s*)(` + oddSpace + `)|(` + oddSpace + `)\s*(?:$|:\s|:$|[#,\]}])`)
	indentingTab   = regexp.MustCompile(`^[- ]*\t`)
	leadingBraces  = regexp.MustCompile(`(?:^[-\s]*|[:,\[]\s*)\{\{`)
	// Braces alone are also jinja's, and those of a ClusterClass's patches.
	helmAction        = regexp.MustCompile(`\{\{[^{}]*(?:[-\s({$]\.(?:Values|Release|Chart)\.|\binclude ")`)
	terraformKeyword  = regexp.MustCompile(`%\{~?\s*(?:if|for|else|endif|endfor)\b`)
	kustomizeKeyword  = regexp.MustCompile(`(?:^[-\s]*|[{,]\s*)\$(?:patch|retainKeys|setElementOrder/\S+):`)
	describesMachines = regexp.MustCompile(`(?m)^(?:apiVersion: *"?(?:infrastructure\.|controlplane\.|bootstrap\.)?cluster\.x-k8s\.io/|kind: *Secret\b)`)
	lineNumber        = regexp.MustCompile(`\bline \d+`)
)

// document is the text between two separators, and the number of its first line in the file.
type document struct {
	text []byte
	line int
}

// structure yields the lines that YAML reads for their form: all but those of block scalars.
func (d document) structure() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number, blockIndent := d.line-1, -1
		for line := range strings.Lines(string(d.text)) {
			number++
			line = strings.TrimRight(line, "\r\n")
			if indent := len(line) - len(strings.TrimLeft(line, " ")); blockIndent >= 0 && (indent > blockIndent || indent == len(line)) {
				continue
			}
			blockIndent = -1
			if strings.ContainsAny(line, "|>") && blockStart.MatchString(bare(line)) {
				blockIndent = indentOfBlock(line)
			}
			if !yield(number, line) {
				return
			}
		}
	}
}

// indentOfBlock is that of the key or the dash whose value starts in a line.
func indentOfBlock(line string) int {
	rest := strings.TrimLeft(line, "- ")
	if strings.HasPrefix(rest, "|") || strings.HasPrefix(rest, ">") {
		return max(strings.LastIndex(line[:len(line)-len(rest)], "-"), 0)
	}
	return len(line) - len(rest)
}

// bare empties a line's quoted strings, and drops its comment.
func bare(line string) string {
	return comment.ReplaceAllString(quoted.ReplaceAllString(line, `$1""`), "")
}

// start is the first line that is neither empty nor a comment.
func (d document) start() int {
	for number, line := range d.structure() {
		if text := strings.TrimSpace(line); text != "" && text[0] != '#' && !strings.HasPrefix(text, "---") {
			return number
		}
	}
	return d.line
}

// misread finds what YAML would take without complaint, and not as it was meant.
func (d document) misread() error {
	helm := bytes.Contains(d.text, []byte("{{")) && describesMachines.Match(d.text)
	for number, line := range d.structure() {
		if err := slip(line, helm); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	return nil
}

func slip(line string, helm bool) error {
	if !strings.ContainsFunc(line, func(r rune) bool { return r >= utf8.RuneSelf || r == '{' || r == '$' }) {
		return nil
	}
	plain := bare(line)
	if found := misplacedSpace.FindStringSubmatch(plain); found != nil {
		space, _ := utf8.DecodeRuneInString(found[1] + found[2])
		name := "an unusual space"
		if space == '\u00a0' || space == '\u202f' {
			name = "a no-break space"
		}
		return fmt.Errorf("there is %s (%U), as in text copied from a web page, which YAML reads as a letter: replace each with a plain space", name, space)
	}
	switch {
	case helm && helmAction.MatchString(comment.ReplaceAllString(line, "")):
		return errHelm
	case kustomizeKeyword.MatchString(plain):
		return errors.New("this is a patch for Kustomize, not a whole object: " + buildFirst)
	}
	return nil
}

var errHelm = fmt.Errorf("%w, with Helm's {{ }}: render it first with `helm template`, or put the value in quotes if the braces are meant", ErrTemplate)

// cause returns why a document cannot be parsed, or nil if only the parser knows.
func (d document) cause(failure error) error {
	text := bytes.TrimSpace(d.text)
	// JSON may be indented with tabs.
	isJSON := bytes.HasPrefix(text, []byte("{")) && !bytes.HasPrefix(text, []byte("{{"))
	blamesTab := strings.Contains(failure.Error(), "tab character") || strings.Contains(failure.Error(), "cannot start any token")
	for number, line := range d.structure() {
		err := slip(line, true)
		switch plain := bare(line); {
		case err != nil:
		case leadingBraces.MatchString(plain):
			err = errHelm
		case strings.HasPrefix(line, "```"):
			err = errors.New("this is the fence of a code block in Markdown: remove it, and the one that closes the block")
		case terraformKeyword.MatchString(plain):
			err = fmt.Errorf("%w, with Terraform's %%{ }: render it first with templatefile()", ErrTemplate)
		case !isJSON && indentingTab.MatchString(line) && (blamesTab || strings.TrimSpace(plain) != ""):
			err = errors.New("it is indented with a tab, which YAML does not allow: indent it with spaces")
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	return nil
}

// inFile has a parser's error count lines from the start of the file.
func (d document) inFile(failure error) error {
	if !lineNumber.MatchString(failure.Error()) {
		return fmt.Errorf("from line %d: %w", d.start(), failure)
	}
	return errors.New(lineNumber.ReplaceAllStringFunc(failure.Error(), func(found string) string {
		number, _ := strconv.Atoi(strings.TrimPrefix(found, "line "))
		return "line " + strconv.Itoa(d.line+number-1)
	}))
}

// kustomizeInput explains a value that is one of Kustomize's own files, and returns nil for any other.
func kustomizeInput(value json.RawMessage, content map[string]any) error {
	var operations []struct{ Op, Path string }
	if content == nil && json.Unmarshal(value, &operations) == nil && len(operations) > 0 && operations[0].Op != "" && operations[0].Path != "" {
		return errors.New("this is a JSON patch, as Kustomize takes it, not an object: " + buildFirst)
	}
	version, _ := content["apiVersion"].(string)
	lists := content["resources"] != nil || content["patches"] != nil || content["patchesStrategicMerge"] != nil || content["bases"] != nil
	if strings.HasPrefix(version, "kustomize.config.k8s.io/") || (version == "" && lists) {
		return errors.New("this is a kustomization, which only names files and patches: " + buildFirst)
	}
	return nil
}
