package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard/internal/cli/escape"
	"github.com/nodeyard/nodeyard/internal/tools/diagnostics"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/internal/tools/takeover"
)

// format is the value of -o.
type format string

const (
	formatTable format = "table"
	formatJSON  format = "json"
	formatYAML  format = "yaml"
)

func (f *format) String() string { return string(*f) }

func (*format) Type() string { return "format" }

func (f *format) Set(value string) error {
	switch chosen := format(value); chosen {
	case formatTable, formatJSON, formatYAML:
		*f = chosen
		return nil
	default:
		return errors.New("choose table, json or yaml")
	}
}

func outputFlag(command *cobra.Command) *format {
	chosen := formatTable
	command.Flags().VarP(&chosen, "output", "o", "Output format: table, json or yaml.")
	complete(command, "output", func() []string { return []string{string(formatTable), string(formatJSON), string(formatYAML)} })
	return &chosen
}

// show prints a value for programs, or has table print it for people, with tabs between columns.
func show[T any](w io.Writer, chosen format, value T, table func(io.Writer)) error {
	switch chosen {
	case formatJSON:
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	case formatYAML:
		data, err := json.Marshal(value)
		if err == nil {
			// JSON leaves some control characters as they are, which YAML's parser refuses.
			data, err = yaml.JSONToYAML(escape.Controls(data))
		}
		if err == nil {
			_, err = w.Write(data)
		}
		return err
	default:
		columns := newColumns(w)
		table(columns)
		return columns.Flush()
	}
}

func newColumns(w io.Writer) *tabwriter.Writer {
	const gap = 3
	return tabwriter.NewWriter(w, 0, 0, gap, ' ', 0)
}

// plural reads as "1 problem" or "2 problems".
func plural(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}

var levelColors = map[diagnostics.Level]color{doctor.Fault: red, takeover.Blocker: red, doctor.Unchecked: yellow, doctor.Warning: yellow, takeover.Loss: yellow}

func printFindings(w io.Writer, paint colors, findings diagnostics.List) {
	const named = 5
	for _, f := range findings {
		label := string(f.Level)
		if f.Level == doctor.Fault {
			// Programs read the level in JSON, so only the label differs.
			label = "Problem"
		}
		fmt.Fprintf(w, "%s %s\n", paint.of(levelColors[f.Level], label+":"), printable(f.Problem))
		for _, object := range f.Objects[:min(len(f.Objects), named)] {
			fmt.Fprintf(w, "    %s\n", printable(object))
		}
		if more := len(f.Objects) - named; more > 0 {
			fmt.Fprintf(w, "    and %d more\n", more)
		}
		fmt.Fprintf(w, "  Remedy: %s\n\n", printable(f.Remedy))
	}
}
