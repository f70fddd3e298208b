// Package manifest reads files of Kubernetes objects.
package manifest

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// File is an input, and the name by which messages know it.
type File struct {
	Name    string
	Content []byte
	// limits are by default the usual ones.
	limits Limits
}

// Object is an object, and the line at which its document starts.
type Object struct {
	*unstructured.Unstructured
	Line int
}

// Objects reads YAML or JSON as kubectl prints it or a shell saves it: one object, several, or lists of them.
func (f File) Objects() ([]*unstructured.Unstructured, error) {
	located, err := f.Located()
	var objects []*unstructured.Unstructured
	for _, object := range located {
		objects = append(objects, object.Unstructured)
	}
	return objects, err
}

// Located is Objects with their lines.
func (f File) Located() ([]Object, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), f.Content)
	if err != nil {
		return nil, fmt.Errorf("%s is not text: %w", f.Name, err)
	}
	limits := cmp.Or(f.limits, Usual)
	if err := limits.CheckEntries(f.Name, text); err != nil {
		return nil, err
	}
	// YAML ends a line at a lone CR too. The reader of documents does not, and all but the first would be lost.
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	// A backup holds what a cluster held, however odd.
	values, err := split(text, limits != Backup)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name, err)
	}
	var objects []Object
	for i, value := range values {
		found, err := value.objects(i + 1)
		if err != nil {
			return nil, fmt.Errorf("%s: line %d: %w", f.Name, value.line, err)
		}
		for _, object := range found {
			objects = append(objects, Object{object, value.line})
		}
		if len(objects) > limits.Objects {
			return nil, fmt.Errorf("%s has more than %d objects, which is the limit: %s", f.Name, limits.Objects, shorten)
		}
	}
	return objects, nil
}

// value is a document as JSON.
type value struct {
	json json.RawMessage
	line int
}

func (v value) objects(number int) ([]*unstructured.Unstructured, error) {
	var content map[string]any
	notObject := utiljson.Unmarshal(v.json, &content)
	switch err := kustomizeInput(v.json, content); {
	case err != nil:
		return nil, err
	case notObject != nil:
		return nil, fmt.Errorf("document %d is not a Kubernetes object: save it with `kubectl get -o yaml`", number)
	case content == nil:
		return nil, nil
	case deeper(content, mostDepth):
		return nil, fmt.Errorf("document %d has more than %d levels, which is the limit: correct its brackets and indentation", number, mostDepth)
	}
	return flatten(nil, &unstructured.Unstructured{Object: content})
}

// split parses each document. If they were typed, it also refuses those that YAML would misread.
func split(text []byte, typed bool) ([]value, error) {
	var values []value
	aliases := expansion{uniqueKeys: true}
	reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	// The reader drops the separator that ends a document.
	for d := (document{line: 1}); ; d.line += bytes.Count(d.text, []byte("\n")) + 1 {
		var err error
		if d.text, err = reader.Read(); errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return nil, fmt.Errorf("document %d: %w", len(values)+1, d.inFile(err))
		}
		start := d.start()
		if several, ok := jsonValues(d.text); ok {
			for _, one := range several {
				values = append(values, value{one, start})
			}
			continue
		}
		var converted []byte
		if err = aliases.check(d.text); err == nil {
			converted, err = yaml.YAMLToJSON(d.text)
		}
		if err != nil {
			return nil, cmp.Or(d.cause(err), fmt.Errorf("document %d: %w", len(values)+1, d.inFile(err)))
		}
		if typed {
			if err := d.misread(); err != nil {
				return nil, err
			}
		}
		values = append(values, value{converted, start})
	}
}

// jsonValues reads JSON values that follow one another, and reports false for anything else.
func jsonValues(text []byte) (values []json.RawMessage, ok bool) {
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return values, errors.Is(err, io.EOF)
		}
		values = append(values, value)
	}
}

func flatten(objects []*unstructured.Unstructured, object *unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	if object.GetKind() == "" || object.GetAPIVersion() == "" {
		return nil, errors.New("an object lacks its kind or apiVersion: save it whole, with `kubectl get -o yaml`")
	}
	itemKind, isList := strings.CutSuffix(object.GetKind(), "List")
	if !isList {
		return append(objects, object), nil
	}
	items, _ := object.Object["items"].([]any)
	for _, item := range items {
		content, _ := item.(map[string]any)
		member := &unstructured.Unstructured{Object: content}
		// The API server leaves these out of a list of one kind.
		if member.GetKind() == "" {
			member.SetKind(itemKind)
			member.SetAPIVersion(object.GetAPIVersion())
		}
		var err error
		if objects, err = flatten(objects, member); err != nil {
			return nil, err
		}
	}
	return objects, nil
}
