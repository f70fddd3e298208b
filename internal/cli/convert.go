package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/nodeyard/nodeyard/internal/tools/convert"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
)

func convertCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "convert -f FILE", Args: takes(),
		Short: "Rewrite manifests for IONOS's v1alpha1 as Nodeyard's",
		Long: `Rewrite the v1alpha1 objects of IONOS's provider for Proxmox as Nodeyard's, together with the references to them
and the patches of a ClusterClass. Comments, order, ${VARIABLES} and all other documents stay as they are, and
a second run changes nothing. The command needs no cluster.

It prints the converted manifest, or with --in-place replaces the files. In a directory it looks for YAML and
JSON files at any depth, and skips those that have nothing to convert. Render a Helm chart first.

Findings go to standard error, with their file and line:

- Problem: something has no equal in Nodeyard, and is left as it was.
- Note: something had no effect and is now a comment, or is worth a look.

The command exits with status 1 if it finds a problem. With --in-place, it then changes no file.`,
		Example: `  # Convert the manifests in a repository
  nodeyard convert -f clusters/ --in-place

  # Print one converted file
  nodeyard convert -f mine.yaml`,
	}
	names := command.Flags().StringArrayP("filename", "f", nil, "File or directory to convert, or - for standard input. May be repeated.")
	inPlace := command.Flags().Bool("in-place", false, "Replace the files instead of printing them.")
	command.RunE = func(command *cobra.Command, _ []string) error {
		switch stdin := slices.Index(*names, standardInput); {
		case len(*names) == 0:
			return errors.New("-f is missing: give a file, a directory, or - for standard input")
		case stdin >= 0 && *inPlace:
			return errors.New("--in-place cannot replace standard input: give a file, or remove --in-place")
		case stdin >= 0 && slices.Contains((*names)[stdin+1:], standardInput):
			return errors.New("only one file can be standard input: give a path for each other file")
		}
		c := &conversion{stdin: command.InOrStdin(), messages: command.ErrOrStderr()}
		for _, name := range *names {
			if err := c.add(name); err != nil {
				return err
			}
		}
		if *inPlace {
			return c.replace()
		}
		return c.print(command.OutOrStdout())
	}
	return command
}

// conversion holds all results, so that nothing is written before every file has been read.
type conversion struct {
	stdin    io.Reader
	messages io.Writer
	// all are the files that were looked at, and changed those that differ.
	all, changed []convert.Replacement
	problems     int
	unreadable   bool
}

func (c *conversion) add(name string) error {
	if info, err := os.Stat(name); name == standardInput || err != nil || !info.IsDir() {
		file, err := readFile(c.stdin, name, manifest.Usual)
		if err == nil {
			c.convert(file)
		}
		return err
	}
	names, links, err := convert.Find(name)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		return fmt.Errorf("%s holds no YAML or JSON file: check that it is the right directory", name)
	}
	for _, link := range links {
		c.say("Note", link+" is a link, and is skipped", "to convert the file that it leads to, name it with -f")
	}
	for _, name := range names {
		file, err := readFile(c.stdin, name, manifest.Usual)
		if err != nil {
			return err
		}
		if convert.Concerns(file) {
			c.convert(file)
		}
	}
	return nil
}

func (c *conversion) convert(file manifest.File) {
	result, err := convert.File(file)
	if err != nil {
		c.problems, c.unreadable = c.problems+1, true
		c.say("Problem", err.Error(), "")
		return
	}
	for _, f := range result.Findings {
		label := "Note"
		if f.Severity != convert.Note {
			label = "Problem"
			c.problems++
		}
		c.say(label, fmt.Sprintf("%s:%d: %s: %s", file.Name, f.Line, f.Object, f.Message), f.Remedy)
	}
	converted := convert.Replacement{Name: file.Name, Content: result.Content}
	if c.all = append(c.all, converted); result.Changed > 0 {
		c.changed = append(c.changed, converted)
	}
}

func (c *conversion) say(label, message, remedy string) {
	label += ":"
	if label == "Problem:" {
		label = colorsFor(c.messages).of(red, label)
	}
	fmt.Fprintln(c.messages, label, printable(message))
	if remedy != "" {
		fmt.Fprintln(c.messages, "  Remedy:", printable(remedy))
	}
}

func (c *conversion) result() error {
	if c.problems > 0 {
		return foundError{c.problems, "problem"}
	}
	if len(c.changed) == 0 {
		fmt.Fprintln(c.messages, "Found nothing to convert.")
	}
	return nil
}

func (c *conversion) replace() error {
	if c.problems > 0 {
		fmt.Fprintln(c.messages, "No file was changed.")
	} else if err := convert.Replace(c.changed); err != nil {
		return err
	} else {
		for _, file := range c.changed {
			fmt.Fprintln(c.messages, "Converted", printable(file.Name))
		}
	}
	return c.result()
}

// print also prints a manifest with problems, for its owner to finish, but never only some of the files.
func (c *conversion) print(out io.Writer) error {
	if c.unreadable {
		return c.result()
	}
	var content []byte
	if len(c.all) == 1 {
		content = c.all[0].Content
	} else {
		content = convert.Join(c.all)
	}
	// A file or a pipe gets the very bytes, such as CRLF. File has refused all other control characters.
	if file, is := unscreened(out).(*os.File); is && term.IsTerminal(int(file.Fd())) {
		content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	} else {
		out = unscreened(out)
	}
	if _, err := out.Write(content); err != nil {
		return err
	}
	return c.result()
}
