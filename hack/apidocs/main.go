// Command apidocs writes the manual's references for the API, the conditions and the metrics into a directory.
// Run it from the root of the repository, since it reads the comments under api/.
package main

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/runtime"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/metrics"
	_ "github.com/nodeyard/nodeyard/internal/controller/overview" // It defines metrics too.
)

//go:embed *.tmpl
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{"cell": cell, "anchor": anchor, "codes": codes}).ParseFS(templateFiles, "*.tmpl"))

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: apidocs DIRECTORY")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(dir string) error {
	scheme := runtime.NewScheme()
	if err := errors.Join(infrav1.AddToScheme(scheme), poolv1.AddToScheme(scheme)); err != nil {
		return err
	}
	source, err := readSource("api/*/v1beta1/*.go")
	if err != nil {
		return err
	}
	groups, err := conditionGroups(source.constants, aliasesOf(scheme))
	if err != nil {
		return err
	}
	pages, err := apiPages(scheme, source.typeDocs)
	if err != nil {
		return err
	}
	errs := []error{
		write(dir, "api.md", "api.tmpl", pages),
		write(dir, "conditions.md", "conditions.tmpl", groups),
		write(dir, "metrics.md", "metrics.tmpl", metrics.Definitions()),
	}
	for _, page := range pages {
		errs = append(errs, write(dir, "api/"+page.File, "kinds.tmpl", page))
	}
	return errors.Join(errs...)
}

func write(dir, name, templateName string, data any) error {
	var text bytes.Buffer
	if err := templates.ExecuteTemplate(&text, templateName, data); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, append(bytes.TrimSpace(text.Bytes()), '\n'), 0o644)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func cell(text string) string { return strings.ReplaceAll(oneLine(text), "|", `\|`) }

func anchor(heading string) string {
	return "#" + strings.ToLower(strings.ReplaceAll(heading, " ", "-"))
}

func codes(words []string) string { return "`" + strings.Join(words, "`, `") + "`" }
