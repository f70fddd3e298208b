package bootstrap

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// variables is a tree of jinja's variables. A nil subtree has a value, of which nothing more is known.
type variables map[string]variables

func variablesNamed(names string) variables {
	v := variables{}
	for name := range strings.FieldsSeq(names) {
		// cloud-init offers a name with dashes with underscores too.
		v[name], v[strings.ReplaceAll(name, "-", "_")] = nil, nil
	}
	return v
}

const (
	// standardKeys are under v1 on every cloud, and at the top too.
	standardKeys = `_beta_keys availability-zone cloud_id cloud-name distro distro_release distro_version instance-id kernel_release
		local-hostname machine platform public_ssh_keys python_version region subplatform system_platform variant`
	// otherKeys come from cloud-init, in one release or another, and from jinja itself.
	otherKeys = `base64_encoded_keys features merged_cfg merged_system_cfg sensitive_keys sys_info
		cycler dict joiner lipsum namespace range self true false none True False None`
)

// cloudInitVariables returns what cloud-init offers a template on a NoCloud image with this meta-data.
func cloudInitVariables(meta []metaDatum) variables {
	keys := []string{"dsmode"}
	for _, datum := range meta {
		keys = append(keys, datum.key)
	}
	top := variablesNamed(standardKeys + " " + otherKeys)
	top["v1"], top["ds"] = variablesNamed(standardKeys), variables{"_doc": nil, "meta_data": variablesNamed(strings.Join(keys, " "))}
	return top
}

// follow returns how many names of a path exist: all, if the path leads into a value.
func (v variables) follow(path []string) int {
	for i, name := range path {
		below, exists := v[name]
		if !exists {
			return i
		}
		if v = below; v == nil {
			break
		}
	}
	return len(path)
}

// missingError names a variable, and quotes nothing else of the data.
type missingError struct {
	path []string
	// beside is the tree that lacks the path's last name.
	beside variables
}

func (e *missingError) Error() string {
	parent := e.path[:len(e.path)-1]
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(e.beside)), func(name string) bool { return strings.Contains(name, "-") || name[0] == '_' })
	existing := strings.Join(parent, ".") + " has " + strings.Join(names, ", ")
	if len(parent) == 0 {
		existing = "the machine's values are under ds.meta_data and v1, such as ds.meta_data.local_hostname"
	}
	return fmt.Sprintf("the bootstrap data uses the jinja variable %.100s, which cloud-init would not find: "+
		"correct the name, give it a default, or put it in a raw block if it is meant as text; %s", strings.Join(e.path, "."), existing)
}

// certainty says whether a part of a template is rendered.
type certainty int

const (
	never certainty = iota
	perhaps
	always
)

func (c certainty) not() certainty { return always - c }

// block is an open statement, such as if or for.
type block struct {
	// rendered is about the present branch, and passed about reaching the next. Both count the blocks around it.
	rendered, passed certainty
}

// variableCheck reads a template's tags in order. It runs no jinja, since a tenant's template must
// not compute in the manager. So it passes over whatever depends on a value, and refuses only what
// is sure to be missing.
type variableCheck struct {
	known variables
	// aliases are the names that were set to a missing variable.
	aliases map[string]error
	blocks  []block
}

// checkVariables refuses a jinja template that needs a variable which the meta-data lacks. cloud-init
// would write CI_MISSING_JINJA_VAR in its place, or drop the whole template, and boot on.
func checkVariables(data []byte, meta []metaDatum) error {
	check := variableCheck{known: cloudInitVariables(meta), aliases: map[string]error{}, blocks: []block{{rendered: always}}}
	for _, source := range jinjaTags(data) {
		var err error
		switch words := tokenize(source); {
		case source.opening == '{' && check.innermost().rendered == always:
			err = check.expression(words)
		case source.opening == '%' && len(words) > 0:
			err = check.statement(words[0], words[1:], source.depth)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *variableCheck) innermost() *block { return &c.blocks[len(c.blocks)-1] }

// statement is given the number of blocks that are open after it.
func (c *variableCheck) statement(name string, words []string, depth int) error {
	around := c.innermost().rendered
	switch open := len(c.blocks) - 1; {
	case depth < open:
		c.blocks = c.blocks[:open]
	case depth > open:
		c.blocks = append(c.blocks, block{rendered: around, passed: around})
	}
	switch b := c.innermost(); name {
	case "if", "elif":
		holds, err := c.condition(words)
		if err != nil && b.passed == always {
			return err
		}
		b.rendered, b.passed = min(b.passed, holds), min(b.passed, holds.not())
	case "else":
		b.rendered = b.passed
	case "for", "call", "macro":
		b.rendered, b.passed = min(around, perhaps), min(around, perhaps)
		if name == "macro" && len(words) > 0 {
			c.known[words[0]] = nil
		}
	case "set", "with":
		c.assign(name, words, around)
	}
	return nil
}

// assign makes names known for the rest of the template, whatever their scope.
func (c *variableCheck) assign(statement string, words []string, rendered certainty) {
	targets, value := words, []string(nil)
	if equals := slices.Index(words, "="); equals >= 0 && statement == "set" {
		targets, value = words[:equals], words[equals+1:]
	}
	var missing error
	if path, rest := reference(value); len(path) > 0 && len(rest) == 0 && rendered == always {
		missing = c.use(path, false)
	}
	for i, word := range targets {
		if isName(word) && (statement == "set" || i+1 < len(targets) && targets[i+1] == "=") {
			c.known[word], c.aliases[word] = nil, missing
		}
	}
}

// condition judges a test of one variable's existence. Any other perhaps holds.
func (c *variableCheck) condition(words []string) (certainty, error) {
	if len(words) > 0 && words[0] == "not" && !slices.Contains(words[1:], "not") {
		holds, err := c.condition(words[1:])
		return holds.not(), err
	}
	path, rest := reference(words)
	if len(path) == 0 {
		return perhaps, nil
	}
	defined := always
	if c.use(path, false) != nil {
		defined = never
	} else if !c.isCertain(path) {
		defined = perhaps
	}
	holds, simple := map[string]certainty{
		"": min(defined, perhaps), "is defined": defined, "is not defined": defined.not(), "is undefined": defined.not(),
	}[strings.Join(rest, " ")]
	if !simple {
		holds = perhaps
	}
	return holds, c.use(path, true)
}

// isCertain says whether a path that is not missing is sure to exist, in every release of cloud-init.
func (c *variableCheck) isCertain(path []string) bool {
	return len(path) == 3 && c.known["ds"] != nil && path[0] == "ds" && path[1] == "meta_data" || len(path) == 2 && c.known["v1"] != nil && path[0] == "v1"
}

func (c *variableCheck) expression(words []string) error {
	if slices.ContainsFunc(words, func(word string) bool { return word == "if" || word == "or" || word == "and" }) {
		return nil
	}
	for previous := ""; len(words) > 0; {
		path, rest := reference(words)
		switch {
		// A filter or a function may never look at its arguments.
		case words[0] == "(" && isName(previous), words[0] == "[", words[0] == "{":
			rest = afterBrackets(words)
		case len(path) == 0, previous == "|", previous == ".", slices.Contains([]string{"not", "in"}, words[0]):
			rest = words[1:]
		case words[0] == "is":
			return nil
		default:
			if err := c.use(path, previous == "not" || isGuard(rest)); err != nil {
				return err
			}
		}
		previous, words = words[len(words)-len(rest)-1], rest
	}
	return nil
}

// use returns the error of reading a variable. A guard covers only its last name.
func (c *variableCheck) use(path []string, guarded bool) error {
	found := c.known.follow(path)
	switch last := len(path) - 1; {
	case found > last && guarded && last == 0, found == last && guarded:
		return nil
	case found > last:
		return c.aliases[path[0]]
	}
	beside := c.known
	for _, name := range path[:found] {
		beside = beside[name]
	}
	return &missingError{path: path[:found+1], beside: beside}
}

// isGuard says whether the words after a variable allow for its absence.
func isGuard(words []string) bool {
	for len(words) > 0 && words[0] == ")" {
		words = words[1:]
	}
	return len(words) > 1 && (slices.Contains([]string{"is", "==", "!=", "in", "not"}, words[0]) || words[0] == "|" && (words[1] == "default" || words[1] == "d"))
}

// reference reads a variable with its attributes and constant subscripts, but without a method.
func reference(words []string) (path, rest []string) {
	if len(words) == 0 || !isName(words[0]) || words[0] == "not" {
		return nil, words
	}
	for path, rest = words[:1:1], words[1:]; ; {
		switch {
		case len(rest) > 1 && rest[0] == "." && isName(rest[1]) && (len(rest) == 2 || rest[2] != "("):
			path, rest = append(path, rest[1]), rest[2:]
		case len(rest) > 2 && rest[0] == "[" && quotedName.MatchString(rest[1]) && rest[2] == "]":
			path, rest = append(path, strings.Trim(rest[1], `"'`)), rest[3:]
		default:
			return path, rest
		}
	}
}

func afterBrackets(words []string) []string {
	depth := 0
	for i, word := range words {
		switch word {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		if depth == 0 {
			return words[i+1:]
		}
	}
	return nil
}

var (
	jinjaToken = regexp.MustCompile(`(?s)"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[\pL\pN_]+|[=!<>]=|\S`)
	jinjaName  = regexp.MustCompile(`\A[\pL_]`)
	quotedName = regexp.MustCompile(`\A["'][\w-]+["']\z`)
)

func isName(word string) bool { return jinjaName.MatchString(word) }

// tagSource is what stands between a tag's marks.
type tagSource struct {
	// opening is the second character of the tag, which tells its kind.
	opening byte
	body    string
	depth   int
}

// jinjaTags returns none for data that is not a template, or whose tags cannot be told apart.
func jinjaTags(data []byte) []tagSource {
	if !jinjaHeader.Match(data) {
		return nil
	}
	t, _ := parseTemplate(data)
	sources := make([]tagSource, len(t.tags))
	for i, tag := range t.tags {
		sources[i] = tagSource{data[tag.start+1], strings.Trim(string(data[tag.start+2:tag.end-2]), "-+"), tag.depth}
	}
	return sources
}

func tokenize(source tagSource) []string { return jinjaToken.FindAllString(source.body, -1) }
