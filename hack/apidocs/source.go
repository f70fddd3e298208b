package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strconv"
	"strings"
)

// source holds the comments that neither the CRDs nor reflection can give.
type source struct {
	constants []constant
	typeDocs  map[string]string
}

type constant struct{ name, value, doc string }

func readSource(pattern string) (*source, error) {
	names, err := filepath.Glob(pattern)
	if err != nil || len(names) == 0 {
		return nil, fmt.Errorf("no file matches %s: run this from the root of the repository", pattern)
	}
	s := &source{typeDocs: map[string]string{}}
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		for _, declaration := range file.Decls {
			if general, is := declaration.(*ast.GenDecl); is {
				s.add(general)
			}
		}
	}
	return s, nil
}

func (s *source) add(declaration *ast.GenDecl) {
	for _, spec := range declaration.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			prose, _, _ := strings.Cut(declaration.Doc.Text(), "\n+")
			s.typeDocs[spec.Name.Name] = oneLine(prose)
		case *ast.ValueSpec:
			if declaration.Tok != token.CONST {
				continue
			}
			for i, name := range spec.Names {
				s.constants = append(s.constants, constant{name.Name, stringAt(spec.Values, i), spec.Doc.Text()})
			}
		}
	}
}

// stringAt is empty unless the value is a string literal.
func stringAt(values []ast.Expr, i int) string {
	if i < len(values) {
		if literal, is := values[i].(*ast.BasicLit); is {
			text, _ := strconv.Unquote(literal.Value)
			return text
		}
	}
	return ""
}
