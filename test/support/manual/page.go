// Package manual reads the manual's pages for the tests that check them. CONTRIBUTING.md has the
// conventions that it relies on.
package manual

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

const (
	runComment  = "<!-- test: run -->"
	skipComment = "<!-- test: skip -->"
)

// Page is one Markdown file.
type Page struct {
	// Path is relative to the repository.
	Path string
	Text string
	// Anchors are those that GitHub gives the headings.
	Anchors []string
	Links   []string
	Blocks  []Block
	// Runs is true if the page says that its commands work in the sandbox from top to bottom.
	Runs bool
}

// Block is a fenced block of code.
type Block struct {
	// Place is the file and line.
	Place          string
	Language, Text string
	// Skipped is true for a block that is left out when its page is run.
	Skipped bool
}

// Root returns the repository's directory.
func Root() string {
	_, self, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(self), "..", "..", "..")
}

// Pages returns those at the top of the repository, and all under docs.
func Pages(tb testing.TB) []Page {
	tb.Helper()
	repository := os.DirFS(Root())
	paths, _ := fs.Glob(repository, "*.md")
	err := fs.WalkDir(repository, "docs", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".md" {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		tb.Fatal(err)
	}
	var pages []Page
	for _, path := range paths {
		pages = append(pages, Read(tb, path))
	}
	return pages
}

// Read takes a path relative to the repository.
func Read(tb testing.TB, path string) Page {
	tb.Helper()
	source, err := os.ReadFile(filepath.Join(Root(), path))
	if err != nil {
		tb.Fatal(err)
	}
	return Parse(path, source)
}

// Parse reads GitHub's dialect of Markdown.
func Parse(path string, source []byte) Page {
	page := Page{Path: path, Text: string(source)}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	skipNext := false
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // It returns only our errors.
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			page.addAnchor(string(node.Lines().Value(source)))
		case *ast.Link:
			page.Links = append(page.Links, string(node.Destination))
		case *ast.Image:
			page.Links = append(page.Links, string(node.Destination))
		case *ast.HTMLBlock:
			comment := strings.TrimSpace(string(node.Lines().Value(source)))
			page.Runs, skipNext = page.Runs || comment == runComment, comment == skipComment
		case *ast.FencedCodeBlock:
			page.Blocks = append(page.Blocks, Block{
				Place:    fmt.Sprintf("%s:%d", path, 1+bytes.Count(source[:node.Pos()], []byte("\n"))),
				Language: string(node.Language(source)), Text: string(node.Lines().Value(source)), Skipped: skipNext,
			})
			skipNext = false
		}
		return ast.WalkContinue, nil
	})
	return page
}

var notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)

func (p *Page) addAnchor(heading string) {
	base := strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	anchor := base
	for n := 1; slices.Contains(p.Anchors, anchor); n++ {
		anchor = fmt.Sprint(base, "-", n)
	}
	p.Anchors = append(p.Anchors, anchor)
}

// BlocksIn returns the blocks of one language.
func (p Page) BlocksIn(language string) []Block {
	return slices.DeleteFunc(slices.Clone(p.Blocks), func(b Block) bool { return b.Language != language })
}

// Script returns the shell commands that are not skipped, in order.
func (p Page) Script() string {
	var script strings.Builder
	for _, block := range p.BlocksIn("sh") {
		if !block.Skipped {
			script.WriteString(block.Text)
		}
	}
	return script.String()
}
