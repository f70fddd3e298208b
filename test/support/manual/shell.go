package manual

import (
	"fmt"
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// These stand for what only a run would tell, such as a variable's value.
const (
	// Unknown is a valid name and a valid number in a command.
	Unknown = "1"
	// unknownInYAML is a valid name and a valid version in a manifest.
	unknownInYAML = "v1.34.3"
)

// Command is a call of a program in a block of shell commands.
type Command struct {
	Place string
	// Program has no directory.
	Program string
	Args    []string
}

func (c Command) String() string {
	return fmt.Sprintf("%s: %s %s", c.Place, c.Program, strings.Join(c.Args, " "))
}

// Commands returns all calls in a block, also those in pipes, loops and substitutions. It fails unless
// the block is POSIX shell.
func (b Block) Commands() ([]Command, error) {
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(b.Text), "")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", b.Place, err)
	}
	var commands []Command
	for node := range syntax.Preorder(file) {
		if call, is := node.(*syntax.CallExpr); is && len(call.Args) > 0 {
			command := Command{Place: b.Place, Program: path.Base(valueOf(call.Args[0].Parts, Unknown))}
			for _, word := range call.Args[1:] {
				command.Args = append(command.Args, valueOf(word.Parts, Unknown))
			}
			commands = append(commands, command)
		}
	}
	return commands, nil
}

func valueOf(parts []syntax.WordPart, unknown string) string {
	var value strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			value.WriteString(strings.ReplaceAll(part.Value, `\"`, `"`))
		case *syntax.SglQuoted:
			value.WriteString(part.Value)
		case *syntax.DblQuoted:
			value.WriteString(valueOf(part.Parts, unknown))
		default:
			value.WriteString(unknown)
		}
	}
	return value.String()
}

// Manifests returns the here-documents in a block that hold Kubernetes objects.
func (b Block) Manifests() []Block {
	file, err := syntax.NewParser().Parse(strings.NewReader(b.Text), "")
	if err != nil {
		return nil // Commands reports it.
	}
	var manifests []Block
	for node := range syntax.Preorder(file) {
		if redirect, is := node.(*syntax.Redirect); is && redirect.Hdoc != nil {
			text := valueOf(redirect.Hdoc.Parts, unknownInYAML)
			if isKubeconfig := strings.Contains(text, "\nkind: Config\n"); strings.HasPrefix(text, "apiVersion:") && !isKubeconfig {
				manifests = append(manifests, Block{Place: b.Place, Language: "yaml", Text: text})
			}
		}
	}
	return manifests
}
