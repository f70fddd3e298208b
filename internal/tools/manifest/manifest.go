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

// Objects reads YAML or JSON as kubectl prints it or a shell saves it: one object, several, or lists of them.
func (f File) Objects() ([]*unstructured.Unstructured, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), f.Content)
	if err != nil {
		return nil, fmt.Errorf("%s is not text: %w", f.Name, err)
	}
	limits := cmp.Or(f.limits, Usual)
	if countEntries(text) > limits.Entries {
		return nil, fmt.Errorf("%s has more than %d lines and entries, which is the limit: %s", f.Name, limits.Entries, shorten)
	}
	documents, err := split(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name, err)
	}
	var objects []*unstructured.Unstructured
	for i, document := range documents {
		var content map[string]any
		if utiljson.Unmarshal(document, &content) != nil {
			return nil, fmt.Errorf("%s: document %d is not a Kubernetes object: save it with `kubectl get -o yaml`", f.Name, i+1)
		}
		if content == nil {
			continue
		}
		if deeper(content, mostDepth) {
			return nil, fmt.Errorf("%s: document %d has more than %d levels, which is the limit: correct its brackets and indentation", f.Name, i+1, mostDepth)
		}
		if objects, err = flatten(objects, &unstructured.Unstructured{Object: content}); err != nil {
			return nil, fmt.Errorf("%s: document %d: %w", f.Name, i+1, err)
		}
		if len(objects) > limits.Objects {
			return nil, fmt.Errorf("%s has more than %d objects, which is the limit: %s", f.Name, limits.Objects, shorten)
		}
	}
	return objects, nil
}

// split returns each document as JSON.
func split(text []byte) ([]json.RawMessage, error) {
	var documents []json.RawMessage
	aliases := expansion{uniqueKeys: true}
	for reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text))); ; {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if values, ok := jsonValues(document); ok && err == nil {
			documents = append(documents, values...)
			continue
		}
		if err == nil {
			err = aliases.check(document)
		}
		if err == nil {
			document, err = yaml.YAMLToJSON(document)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", len(documents)+1, err)
		}
		documents = append(documents, document)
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
