package guest

import (
	"iter"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// shell works out what a script does to the guest's files before it starts kubeadm. It runs nothing.
// It knows variables, envsubst, cp, mv and rm, and passes over all else and all that is conditional.
type shell struct {
	files     files
	variables map[string]string
	exported  map[string]bool
	exportAll bool
}

var (
	shellWord  = regexp.MustCompile(`(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\;&|<>])+|&&|\|\||>>|[;&|<>]`)
	quotedPart = regexp.MustCompile(`'[^']*'|"(?:\\.|[^"\\])*"|[^'"]+`)
	reference  = regexp.MustCompile(`\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})`)
	escape     = regexp.MustCompile(`\\(.)`)
	assignment = regexp.MustCompile(`^[A-Za-z_]\w*=`)
)

func newShell(written files, environment map[string]string) *shell {
	s := &shell{files: written, variables: maps.Clone(environment), exported: map[string]bool{}}
	for name := range environment {
		s.exported[name] = true
	}
	return s
}

// reachKubeadm returns the script's first kubeadm command, or "" if it has none.
func (s *shell) reachKubeadm(script []byte) string {
	depth := 0
	for statement := range statements(script) {
		if line := strings.Join(statement, " "); path.Base(statement[0]) == "kubeadm" && kubeadmCommand.MatchString(line) {
			return line
		}
		switch statement[0] {
		case "if", "for", "while", "until", "case":
			depth++
		case "fi", "done", "esac":
			depth--
		case "exit":
			if depth == 0 {
				return ""
			}
		default:
			if depth == 0 {
				s.follow(statement)
			}
		}
	}
	return ""
}

func (s *shell) follow(statement []string) {
	arguments := statement[1:]
	operands := slices.DeleteFunc(s.expandAll(arguments), func(word string) bool { return strings.HasPrefix(word, "-") })
	switch program := path.Base(statement[0]); {
	case program == "set" && len(arguments) > 0 && strings.Contains(arguments[0], "a"):
		s.exportAll = strings.HasPrefix(arguments[0], "-")
	case (program == "." || program == "source") && len(operands) == 1:
		for sourced := range statements(s.files[operands[0]]) {
			s.assign(sourced)
		}
	case program == "envsubst":
		s.envsubst(s.expandAll(arguments))
	case (program == "cp" || program == "mv") && len(operands) == 2:
		s.copy(operands[0], operands[1], program == "mv")
	case program == "rm":
		for _, name := range operands {
			delete(s.files, name)
		}
	default:
		s.assign(statement)
	}
}

// assign follows a statement that only sets or exports variables.
func (s *shell) assign(statement []string) {
	export := statement[0] == "export"
	if export {
		statement = statement[1:]
	} else if slices.ContainsFunc(statement, func(word string) bool { return !assignment.MatchString(word) }) {
		return
	}
	for _, word := range s.expandAll(statement) {
		name, value, assigns := strings.Cut(word, "=")
		if assigns {
			s.variables[name] = value
		}
		s.exported[name] = s.exported[name] || export || s.exportAll
	}
}

func (s *shell) copy(from, to string, move bool) {
	content, exists := s.files[from]
	if !exists {
		return
	}
	if move {
		delete(s.files, from)
	}
	if strings.HasSuffix(to, "/") {
		to += path.Base(from)
	}
	s.files[to] = content
}

// envsubst follows `envsubst [FORMAT] < INPUT > OUTPUT`.
func (s *shell) envsubst(arguments []string) {
	var only []string
	if len(arguments) == 5 {
		only = []string{}
		for _, match := range reference.FindAllStringSubmatch(arguments[0], -1) {
			only = append(only, match[1]+match[2])
		}
		arguments = arguments[1:]
	}
	if len(arguments) != 4 || arguments[0] != "<" || arguments[2] != ">" {
		return
	}
	// The shell empties the output first, which may be the input too.
	s.files[arguments[3]] = nil
	s.files[arguments[3]] = reference.ReplaceAllFunc(s.files[arguments[1]], func(match []byte) []byte {
		switch name := strings.Trim(string(match), "${}"); {
		case only != nil && !slices.Contains(only, name):
			return match
		case s.exported[name]:
			return []byte(s.variables[name])
		default:
			return nil
		}
	})
}

// expandAll fills in variables outside single quotes, and removes the quotes.
func (s *shell) expandAll(words []string) []string {
	expanded := make([]string, len(words))
	for i, word := range words {
		expanded[i] = quotedPart.ReplaceAllStringFunc(word, func(part string) string {
			if strings.HasPrefix(part, "'") || strings.Contains(part, `\$`) {
				return unquote(part)
			}
			return reference.ReplaceAllStringFunc(unquote(part), func(match string) string { return s.variables[strings.Trim(match, "${}")] })
		})
	}
	return expanded
}

func unquote(word string) string {
	return quotedPart.ReplaceAllStringFunc(word, func(part string) string {
		switch part[0] {
		case '\'':
			return part[1 : len(part)-1]
		case '"':
			part = part[1 : len(part)-1]
		}
		return escape.ReplaceAllString(part, "$1")
	})
}

// words splits a line up to any comment. Quotes stay, and each operator is a word.
func words(line string) []string {
	all := shellWord.FindAllString(line, -1)
	if comment := slices.IndexFunc(all, func(word string) bool { return word[0] == '#' }); comment >= 0 {
		return all[:comment]
	}
	return all
}

// statements yields the words of each command, and takes every command for successful.
func statements(script []byte) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for line := range logicalLines(script) {
			for rest := append(words(line), ";"); len(rest) > 0; {
				end := slices.IndexFunc(rest, func(word string) bool { return word == ";" || word == "&&" })
				if end > 0 && !yield(rest[:end]) {
					return
				}
				rest = rest[end+1:]
			}
		}
	}
}

// logicalLines joins continued lines, and trims each.
func logicalLines(content []byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(strings.ReplaceAll(string(content), "\\\n", " ")) {
			if !yield(strings.TrimSpace(line)) {
				return
			}
		}
	}
}
