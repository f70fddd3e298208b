package hvschema

import (
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"k8s.io/kube-openapi/pkg/validation/spec"
)

// CheckRequest returns all that is wrong with a request. It does not read r.Body.
func (s *Spec) CheckRequest(r *http.Request, body []byte) error {
	op, err := s.find(r)
	if err != nil {
		return err
	}
	query, err := url.ParseQuery(r.URL.RawQuery)
	problems := []error{err}
	if header := s.swagger.SecurityDefinitions["apiKey"].Name; r.Header.Get(header) == "" {
		problems = append(problems, fmt.Errorf("the header %s is missing", header))
	}
	takesBody := false
	for _, p := range op.parameters {
		switch p.In {
		case "path":
			problems = append(problems, checkParameter(p, []string{op.inPath[p.Name]}))
		case "query":
			problems = append(problems, checkParameter(p, query[p.Name]))
			query.Del(p.Name)
		case "body":
			takesBody = true
			problems = append(problems, checkMediaType(r, s.swagger.Consumes), s.checkJSON(*p.Schema, body))
		}
	}
	for name := range query {
		problems = append(problems, fmt.Errorf("the query parameter %s is unknown", name))
	}
	if len(body) > 0 && !takesBody {
		problems = append(problems, errors.New("it takes no body"))
	}
	return about(r, errors.Join(problems...))
}

func checkMediaType(r *http.Request, allowed []string) error {
	if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); !slices.Contains(allowed, mediaType) {
		return fmt.Errorf("the Content-Type is %q, want one of %q", mediaType, allowed)
	}
	return nil
}

func checkParameter(p spec.Parameter, values []string) error {
	switch {
	case len(values) == 0 && !p.Required:
		return nil
	case len(values) != 1:
		return fmt.Errorf("%s is given %d times, want once", p.Name, len(values))
	}
	value, allowed := values[0], allowedValues[p.Name]
	if p.Type == "boolean" {
		allowed = []string{"true", "false"}
	}
	if allowed != nil && !slices.Contains(allowed, value) {
		return fmt.Errorf("%s is %q, want one of %q", p.Name, value, allowed)
	}
	if _, err := strconv.Atoi(value); err != nil && p.Type == "integer" {
		return fmt.Errorf("%s is %q, want an integer", p.Name, value)
	}
	return nil
}

// CheckReply returns what is wrong with the reply to a request. A server error may have any body,
// since a proxy may have sent it.
func (s *Spec) CheckReply(r *http.Request, status int, body []byte) error {
	op, err := s.find(r)
	if err != nil {
		return err
	}
	switch response, listed := op.responses[status]; {
	case status >= http.StatusInternalServerError:
	case !listed && !slices.Contains(undocumentedStatuses, status):
		err = fmt.Errorf("the specification has no status %d", status)
	case status >= http.StatusBadRequest:
		err = s.checkJSON(errorSchema(), body)
	case response.Schema != nil:
		err = s.checkJSON(*response.Schema, body)
	}
	return about(r, err)
}

func about(r *http.Request, err error) error {
	if err != nil {
		return fmt.Errorf("%s %s: %w", r.Method, r.URL.Path, err)
	}
	return nil
}
