package proxmox

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const (
	maxFormBytes = 512 << 10
	// maxUploadBytes is the simulator's own limit, since it keeps uploads in memory.
	maxUploadBytes = 32 << 20
)

// input is what a request carries, read before the site is locked.
type input struct {
	params Params
	file   []byte
	err    error
}

func unsupported(format string, args ...any) error {
	return plainRefusal(http.StatusNotImplemented, format, args...)
}

func malformed(format string, args ...any) error {
	return plainRefusal(http.StatusInternalServerError, format, args...)
}

func readInput(r *http.Request) input {
	in := input{params: Params{}}
	var body []byte
	if r.Body != nil {
		if body, in.err = io.ReadAll(io.LimitReader(r.Body, maxUploadBytes+1)); in.err != nil {
			return in
		}
	}
	mediaType, options, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	writes := r.Method == http.MethodPost || r.Method == http.MethodPut
	switch {
	case len(r.TransferEncoding) > 0, len(body) > 0 && r.ContentLength <= 0:
		in.err = unsupported("chunked transfer encoding not supported")
	case len(body) > 0 && !writes:
		in.err = unsupported("Unexpected content for method '%s'", r.Method)
	case mediaType == "multipart/form-data" && len(body) <= maxUploadBytes:
		in.err = in.readUpload(body, options["boundary"])
	case len(body) > maxFormBytes:
		in.err = unsupported("for data too large")
	case mediaType == "application/json" && writes:
		in.err = in.readJSON(body)
	case mediaType == "application/x-www-form-urlencoded", mediaType == "", len(body) == 0:
		in.params = parseForm(string(body))
	default:
		in.err = plainRefusal(http.StatusVariantAlsoNegotiates, "upload 'Content-Type '%s' not implemented", mediaType)
	}
	maps.Copy(in.params, parseForm(r.URL.RawQuery))
	return in
}

// parseForm splits at semicolons too. It joins the values of a repeated name with NUL, which no
// parameter accepts.
func parseForm(form string) Params {
	params := Params{}
	unescape := func(text string) string {
		if plain, err := url.QueryUnescape(text); err == nil {
			return plain
		}
		return text
	}
	for field := range strings.FieldsFuncSeq(form, func(r rune) bool { return r == '&' || r == ';' }) {
		name, value, _ := strings.Cut(field, "=")
		name, value = unescape(name), unescape(value)
		if earlier, repeated := params[name]; repeated {
			value = earlier + "\x00" + value
		}
		params[name] = value
	}
	return params
}

func (in *input) readJSON(body []byte) error {
	var fields map[string]json.RawMessage
	if json.Unmarshal(body, &fields) != nil {
		return malformed("malformed JSON string, neither tag, array, object, number, string or atom")
	}
	for name, raw := range fields {
		value := string(raw)
		switch raw[0] {
		case 'n':
			continue
		case 't':
			value = "1"
		case 'f':
			value = "0"
		case '"':
			_ = json.Unmarshal(raw, &value) // It was parsed above.
		case '[', '{':
			value = "\x00"
		}
		in.params[name] = value
	}
	return nil
}

// readUpload is as rigid as Proxmox's parser, which looks for each field once, in a fixed order.
func (in *input) readUpload(body []byte, boundary string) error {
	expected := []string{"content", "checksum-algorithm", "checksum"}
	reader := multipart.NewReader(bytes.NewReader(body), boundary)
	for {
		part, err := reader.NextRawPart()
		if err != nil {
			return malformed("upload failed: no file in the request")
		}
		data, err := io.ReadAll(part)
		if err != nil {
			return malformed("upload failed: unexpected end of the request")
		}
		name := part.FormName()
		if i := slices.Index(expected, name); i >= 0 {
			in.params[name], expected = string(data), expected[i+1:]
			continue
		}
		if name != "filename" || part.FileName() == "" {
			return malformed("wrong field name '%s' for file upload, expected 'filename'", name)
		}
		if !bytes.Contains(body, []byte(boundary+"\r\nContent-Disposition: "+part.Header.Get("Content-Disposition"))) {
			return malformed("upload failed: Content-Disposition is not the file's first header")
		}
		if _, err := reader.NextRawPart(); !errors.Is(err, io.EOF) {
			return malformed("upload failed: the file is not the last part")
		}
		in.params["filename"], in.file = part.FileName(), data
		return nil
	}
}
