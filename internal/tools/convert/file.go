package convert

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/nodeyard/nodeyard/internal/tools/manifest"
)

// mentions reports whether a text may hold something to convert.
func mentions(text string) bool {
	has := func(word string) bool { return strings.Contains(text, word) }
	// A Cluster of a class names no kind of IONOS's, but its variables may hold a network.
	return has(OldVersion) && (has("ProxmoxCluster") || has("ProxmoxMachine")) || has("topology") && has("variables") && (has("vrfs") || has("bridge"))
}

// Concerns reports whether a file may hold something to convert. A repository has many that are not even manifests.
func Concerns(file manifest.File) bool {
	text, _, err := decode(file.Content)
	// A chart may take the version from its values.
	return err == nil && (mentions(text) || strings.Contains(text, "kind: Proxmox") && strings.Contains(text, "apiVersion: {{"))
}

// part is one of a file's documents.
type part struct {
	// text is as in the file, but masked.
	text   string
	offset int
	// document is nil if there is nothing to convert.
	document *document
}

// File converts YAML or JSON. All that needs no change stays as it is, byte for byte. The error is for a file that
// cannot be read, and names it.
func File(file manifest.File) (Result, error) {
	text, saved, err := decode(file.Content)
	if err != nil {
		return Result{}, fmt.Errorf("%s is not text: %w", file.Name, err)
	}
	if err := manifest.Usual.CheckEntries(file.Name, []byte(text)); err != nil {
		return Result{}, err
	}
	f := fileConverter{converter: converter{templates: map[string]keySet{}}, mask: newMask(text)}
	text, changed, err := f.convert(text)
	if at, is := errors.AsType[lineError](err); is {
		return Result{}, fmt.Errorf("%s:%d: %s", file.Name, at.line, f.mask.reveal(at.text))
	} else if err != nil {
		return Result{}, fmt.Errorf("%s: %w", file.Name, err)
	}
	result := Result{Content: file.Content, Changed: changed, Findings: f.sortedFindings()}
	if changed > 0 {
		result.Content, err = saved.encode(text)
	}
	return result, err
}

type fileConverter struct {
	converter
	mask    *mask
	objects int
	// hasClass says that the file's templates may well be incomplete.
	hasClass bool
}

func (f *fileConverter) convert(text string) (converted string, changed int, err error) {
	if at := strings.IndexFunc(text, isForbidden); at >= 0 {
		return "", 0, lineError{strings.Count(toLineFeeds.Replace(text[:at]), "\n") + 1, "the line holds a control character, which YAML does not allow: remove it, or check that this is the right file"}
	}
	var parts []part
	offset := 0
	for _, text := range splitDocuments(f.mask.hideVariables(text)) {
		p := part{text: text, offset: offset}
		text = toLineFeeds.Replace(text)
		if p.document, err = f.read(text, offset); err != nil {
			return "", 0, err
		}
		if f.objects > manifest.Usual.Objects {
			return "", 0, fmt.Errorf("it has more than %d objects, which is the limit: give them in several files", manifest.Usual.Objects)
		}
		parts, offset = append(parts, p), offset+strings.Count(text, "\n")
	}
	// A file of values may hold only references.
	if f.objects == 0 && !strings.Contains(text, "Proxmox") {
		return "", 0, errors.New("it holds no Kubernetes object: check that it is the right file")
	}
	var out strings.Builder
	for _, p := range parts {
		text, err := f.rewrite(p)
		if err != nil {
			return "", 0, err
		}
		if text != p.text {
			changed++
		}
		out.WriteString(text)
	}
	return f.mask.reveal(out.String()), changed, nil
}

func isForbidden(r rune) bool {
	return unicode.IsControl(r) && !strings.ContainsRune("\t\n\r\u0085", r)
}

// read returns nil for a document that has nothing to convert.
func (f *fileConverter) read(text string, offset int) (*document, error) {
	concerned := strings.Contains(text, oldGroupVersion.String()) || mentions(text)
	d, err := parse(text, offset, &f.copies)
	if err != nil && strings.Contains(text, maskPrefix) {
		if !concerned {
			f.objects++
			return nil, nil
		}
		d, err = f.readAroundLines(text, offset, err)
	}
	if unrendered := checkRendered(text, offset, d, err); unrendered != nil {
		return nil, unrendered
	} else if err != nil {
		return nil, explain(text, offset, err)
	} else if d.root == nil {
		return nil, nil
	}
	for _, object := range objectsIn(d.root) {
		if object.get("kind") != nil {
			f.objects++
		}
		f.hasClass = f.hasClass || object.str("kind") == "ClusterClass"
		f.learn(object)
	}
	if !concerned {
		return nil, nil
	}
	return d, checkSpaces(d.root)
}

// readAroundLines tries again without the lines that hold only a variable.
func (f *fileConverter) readAroundLines(text string, offset int, first error) (*document, error) {
	d, err := parse(f.mask.hideLines(text), offset, &f.copies)
	if err != nil || d.root == nil {
		return nil, first
	}
	if f.name = describe(d.root); IsOld(kindOf(d.root)) {
		for i, line := range strings.Split(text, "\n") {
			if loneWords.MatchString(line) {
				f.report(Note, offset+i+1, strings.TrimSpace(line)+" stands for whole lines, which are not converted", "check its value and its indentation by "+tableOfFields)
			}
		}
	}
	return d, nil
}

func (f *fileConverter) rewrite(p part) (string, error) {
	if p.document == nil {
		return p.text, nil
	}
	before := p.document.root.clone()
	f.converted = nil
	f.document(p.document.root)
	for _, object := range f.converted {
		if err := f.admit(object); err != nil {
			return "", err
		}
		f.suspectPatch(object)
	}
	if before.equal(p.document.root) {
		return p.text, nil
	}
	text, err := p.document.print()
	return withEndingsOf(p.text, text), err
}

// suspectPatch is for what may be one of Kustomize's, which merges mappings but replaces lists.
func (f *fileConverter) suspectPatch(object *node) {
	spec := object.get("spec", "template", "spec")
	if object.str("kind") == machineTemplateKind && !f.hasClass && spec.is(mapping) && spec.get("templateID") == nil && spec.get("templateSelector") == nil {
		f.name = describe(object)
		f.report(Note, object.line, "It names no VM template, so it may be a patch for Kustomize, where networkDevices and metadataSettings would replace those of the base",
			"if it is one, list every NIC in full, and remove a providerIDInjection that it did not have")
	}
}

func (f *fileConverter) sortedFindings() []Finding {
	for i := range f.findings {
		found := &f.findings[i]
		found.Object, found.Message = f.mask.reveal(found.Object), f.mask.reveal(found.Message)
	}
	slices.SortFunc(f.findings, func(a, b Finding) int { return cmp.Or(a.Line-b.Line, strings.Compare(a.Message, b.Message)) })
	// Aliases repeat the findings of their anchor.
	return slices.Compact(f.findings)
}
