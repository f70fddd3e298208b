package pveschema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Check returns all that is wrong with a request. It does not read the request's own body.
func (s *Schema) Check(r *http.Request, body []byte) error {
	op, params, err := s.find(r)
	if err != nil {
		return err
	}
	if op.AllowToken == 0 && strings.HasPrefix(r.Header.Get("Authorization"), "PVEAPIToken") {
		err = errors.New("tokens are not allowed")
	}
	query, queryErr := url.ParseQuery(r.URL.RawQuery)
	form, formErr := readBody(r, body)
	err = errors.Join(err, queryErr, formErr)
	for _, values := range []url.Values{query, form} {
		for name, list := range values {
			if earlier, given := params[name]; len(list) > 1 || (given && earlier != list[0]) {
				err = errors.Join(err, fmt.Errorf("%s: given twice", name))
			}
			params[name] = list[0]
		}
	}
	if err = errors.Join(err, op.Parameters.Properties.check(params)); err != nil {
		return fmt.Errorf("%s %s: %w", r.Method, r.URL.Path, err)
	}
	return nil
}

func readBody(r *http.Request, body []byte) (url.Values, error) {
	mediaType, options, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	writes := r.Method == http.MethodPost || r.Method == http.MethodPut
	isUpload := strings.HasSuffix(r.URL.Path, "/upload")
	switch {
	case len(body) > 0 && !writes:
		return nil, errors.New("a body is not allowed")
	case len(body) > 0 && r.ContentLength != int64(len(body)):
		return nil, errors.New("the body needs a Content-Length")
	case isUpload != (mediaType == "multipart/form-data"):
		return nil, errors.New("uploads, and only they, are multipart/form-data")
	case isUpload:
		return readUpload(body, options["boundary"])
	case mediaType == "application/json" && writes:
		return readJSON(body)
	case mediaType == "application/x-www-form-urlencoded", len(body) == 0:
		return url.ParseQuery(string(body))
	}
	return nil, fmt.Errorf("the content type %q is not allowed", mediaType)
}

func readJSON(body []byte) (url.Values, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(body, &fields); err != nil {
		return nil, err
	}
	values := url.Values{}
	for name, raw := range fields {
		value := string(raw)
		switch raw[0] {
		case 't':
			value = "1"
		case 'f':
			value = "0"
		case '"':
			_ = json.Unmarshal(raw, &value) // It was parsed above.
		case '[', '{', 'n':
			return nil, fmt.Errorf("%s: not a scalar", name)
		}
		values.Set(name, value)
	}
	return values, nil
}

// readUpload insists on the order in which the server looks for the parts.
func readUpload(body []byte, boundary string) (url.Values, error) {
	values, order := url.Values{}, []string{"content", "checksum-algorithm", "checksum", "filename"}
	reader := multipart.NewReader(bytes.NewReader(body), boundary)
	for {
		part, err := reader.NextRawPart()
		if errors.Is(err, io.EOF) {
			return values, nil
		}
		if err != nil {
			return values, err
		}
		name := part.FormName()
		i := slices.Index(order, name)
		if i < 0 {
			return values, fmt.Errorf("%s: an unknown part, or one out of order", name)
		}
		order = order[i+1:]
		content, err := io.ReadAll(part)
		if err != nil {
			return values, err
		}
		values.Set(name, string(content))
		if name == "filename" {
			values.Set(name, part.FileName())
			if part.FileName() == "" {
				return values, errors.New("filename: not a file")
			}
		}
	}
}
