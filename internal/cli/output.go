package cli

import (
	"encoding/json"
	"errors"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"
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
	command.Flags().VarP(&chosen, "output", "o", "One of table, json and yaml.")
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
		data, err := yaml.Marshal(value)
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
