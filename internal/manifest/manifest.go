// Package manifest reads files of Kubernetes objects.
package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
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
}

// Objects reads YAML or JSON as kubectl prints it or a shell saves it: one object, several, or lists of them.
func (f File) Objects() ([]*unstructured.Unstructured, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), f.Content)
	if err != nil {
		return nil, fmt.Errorf("%s is not text: %w", f.Name, err)
	}
	documents, err := split(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name, err)
	}
	var objects []*unstructured.Unstructured
	for i, document := range documents {
		var content map[string]any
		if utiljson.Unmarshal(document, &content) != nil {
			return nil, fmt.Errorf("%s: document %d is no Kubernetes object: save it with `kubectl get -o yaml`", f.Name, i+1)
		}
		if content == nil {
			continue
		}
		if objects, err = flatten(objects, &unstructured.Unstructured{Object: content}); err != nil {
			return nil, fmt.Errorf("%s: document %d: %w", f.Name, i+1, err)
		}
	}
	return objects, nil
}

// split returns each document as JSON.
func split(text []byte) ([]json.RawMessage, error) {
	var documents []json.RawMessage
	for reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text))); ; {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if values, ok := jsonValues(document); ok && err == nil {
			documents = append(documents, values...)
			continue
		}
		// Of two outputs that were appended, Kubernetes' reader would silently keep the last. Its strict
		// one would refuse a merge key that is overridden.
		if err == nil {
			err = yamlv3.Unmarshal(document, new(any))
		}
		if err == nil {
			document, err = yaml.YAMLToJSON(document)
		} else if strings.Contains(err.Error(), "already defined") {
			err = fmt.Errorf("%w\nIf these are several objects, put a line --- between them", err)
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
