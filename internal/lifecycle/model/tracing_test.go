package model

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/lifecycle"
	"github.com/nodeyard/nodeyard/test/support/overlay"
)

// The enumeration must know which fields a decision has read. So it runs in a second build of this
// test, in which `r.Paused` has become `Traced(r.Paused, 0)`. Traced returns its argument unchanged.

// onRead is nil unless this is that build.
var onRead *func(field int)

const (
	tracerSource = `package lifecycle

var OnRead = func(int) {}

func Traced[T any](value T, fields ...int) T {
	for _, field := range fields {
		OnRead(field)
	}
	return value
}`
	hookSource = `package model

import "github.com/nodeyard/nodeyard/internal/lifecycle"

func init() { onRead = &lifecycle.OnRead }`
)

// runTraced runs this package's tests in a traced build with the cuts.
func runTraced(t *testing.T, cuts []overlay.Cut, arguments ...string) (output string, err error) {
	t.Helper()
	files := overlay.Of(t, cuts)
	sources, _ := filepath.Glob("../*.go")
	for _, source := range sources {
		if file := "lifecycle/" + filepath.Base(source); !strings.HasSuffix(file, "_test.go") {
			files[file] = traced(t, files.Read(t, file), "Traced")
		}
	}
	for _, file := range []string{"lifecycle/model/rules_test.go", "lifecycle/model/diagram_test.go"} {
		files[file] = traced(t, files.Read(t, file), "lifecycle.Traced")
	}
	files["lifecycle/tracer.go"], files["lifecycle/model/hook_test.go"] = tracerSource, hookSource

	// Leaving out the debugging data halves the time of a build.
	build := []string{"test", "-overlay", files.Write(t), "-gcflags=-dwarf=false", "-ldflags=-s -w", "-vet=off", "-count=1", "-timeout=0", "-v", "."}
	combined, err := exec.CommandContext(t.Context(), "go", append(build, arguments...)...).CombinedOutput()
	return string(combined), err
}

// traced wraps each read of a field in a call of the tracer.
func traced(t *testing.T, source, tracer string) string {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	finder := readFinder{fields: fieldsOf(new(lifecycle.Record), new(lifecycle.Observation))}
	for _, imported := range file.Imports {
		finder.packages = append(finder.packages, path.Base(strings.Trim(imported.Path.Value, `"`)))
	}
	ast.Inspect(file, finder.visit)
	for _, read := range slices.Backward(finder.reads) {
		from, to := read.at.Pos()-file.FileStart, read.at.End()-file.FileStart
		source = fmt.Sprintf("%s%s(%s%s)%s", source[:from], tracer, source[from:to], read.fields, source[to:])
	}
	return source
}

type readFinder struct {
	fields   []*field
	packages []string
	// aliases are the present function's short names, as in `listed := o.Listed.Instance`.
	aliases map[string]string
	reads   []read
}

type read struct {
	at ast.Node
	// fields are the tracer's further arguments.
	fields string
}

func (f *readFinder) visit(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.FuncDecl:
		f.aliases = map[string]string{}
	case *ast.AssignStmt:
		for i, value := range node.Rhs {
			if _, selects := value.(*ast.SelectorExpr); selects && node.Tok == token.DEFINE {
				f.aliases[types.ExprString(node.Lhs[i])] = types.ExprString(value)
			}
			ast.Inspect(value, f.visit)
		}
		return false
	case *ast.UnaryExpr:
		return node.Op != token.AND
	case *ast.SelectorExpr:
		if fields := f.meantBy(node); fields != "" {
			f.reads = append(f.reads, read{node, fields})
			return false
		}
	}
	return true
}

// meantBy takes r and o for the Record and the Observation. Any other selector counts as a read of every
// field of that name, which costs time and misses nothing.
func (f *readFinder) meantBy(selector *ast.SelectorExpr) (fields string) {
	root, rest, _ := strings.Cut(types.ExprString(selector), ".")
	if slices.Contains(f.packages, root) {
		return ""
	}
	if full, aliased := f.aliases[root]; aliased {
		root = full
	}
	for i, field := range f.fields {
		if field.name == root+"."+rest {
			return fmt.Sprint(", ", i)
		}
		if strings.HasSuffix(field.name, "."+selector.Sel.Name) {
			fields += fmt.Sprint(", ", i)
		}
	}
	return fields
}
