package conformance_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/test/support/reference"
)

// pveLine is one exchange with Proxmox's own server. A probe has a Case, and the driver's traffic a Host and a time.
type pveLine struct {
	Number                  int
	PVE, Case, During, Host string
	T                       float64
	Method, Path            string
	Params                  map[string]any
	pveReply
}

// pveReply has the code and the reason phrase in its Status.
type pveReply struct{ Status, Body string }

func pveReadLines(t *testing.T) []pveLine {
	t.Helper()
	file, err := gzip.NewReader(bytes.NewReader(reference.Read(t, "proxmox/recorded/pve8.4-and-9.2.jsonl.gz")))
	if err != nil {
		t.Fatal(err)
	}
	var lines []pveLine
	decoder := json.NewDecoder(file)
	for decoder.UseNumber(); decoder.More(); {
		line := pveLine{Number: len(lines) + 1}
		if err := decoder.Decode(&line); err != nil {
			t.Fatal(err)
		}
		line.Path = strings.TrimPrefix(line.Path, "/api2/json")
		lines = append(lines, line)
	}
	slices.SortStableFunc(lines, func(a, b pveLine) int { return cmp.Compare(a.T, b.T) })
	return lines
}

func (l pveLine) param(name string) string {
	if value, given := l.Params[name]; given {
		return fmt.Sprint(value)
	}
	return ""
}

// segment returns the part of the path that follows a name, such as the VMID after "qemu".
func (l pveLine) segment(name string) string {
	_, rest, _ := strings.Cut(l.Path, "/"+name+"/")
	value, _, _ := strings.Cut(rest, "/")
	return value
}

var pvePathVariable = regexp.MustCompile(`^/nodes/[^/]+|(/qemu|/tasks|/storage)/[^/]+|(/content)/.+`)

// operation is like "POST /qemu/clone".
func (l pveLine) operation() string {
	return l.Method + " " + pvePathVariable.ReplaceAllString(l.Path, "$1$2")
}

func (r pveReply) isOK() bool { return strings.HasPrefix(r.Status, fmt.Sprint(http.StatusOK)) }

// pveData returns the zero value if a reply's data is not of that type.
func pveData[Data any](r pveReply) Data {
	var body struct{ Data Data }
	decoder := json.NewDecoder(strings.NewReader(r.Body))
	decoder.UseNumber()
	_ = decoder.Decode(&body)
	return body.Data
}

// startedTask returns the UPID with which a request was answered, or "".
func (r pveReply) startedTask() string { return pveUPID.FindString(pveData[string](r)) }

// pveExactFields are compared by value wherever they occur. Of the others only the type counts.
var pveExactFields = regexp.MustCompile(`^\.(message|errors\..*|data\.(exitstatus|status|type|lock|boot|tags)|data\[node/.*\]\.(status|hastate))$`)

// facts describes a reply by path: the value of its status and its error texts, and the type of all else.
// Rows of a list are told apart by name, and also by whether a host has reported on them.
func (r pveReply) facts() map[string]string {
	facts := map[string]string{"status": strings.TrimSpace(r.Status)}
	var document any
	if json.Unmarshal([]byte(r.Body), &document) != nil {
		facts["body"] = fmt.Sprintf("%q", r.Body)
		return facts
	}
	pveAddFacts(facts, "", document)
	return facts
}

// pveFromUpload matches what depends on an uploaded file, which the recording lacks.
var pveFromUpload = regexp.MustCompile(`got '[0-9a-f]{64}'|nodeyard-[0-9a-f]+\.iso': No`)

func pveAddFacts(facts map[string]string, path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		facts[path] = "object"
		for key, field := range value {
			if strings.HasPrefix(key, "/") {
				// The paths of an ACL are rows too.
				pveAddFacts(facts, path+"["+key+"]", field)
			} else {
				pveAddFacts(facts, path+"."+key, field)
			}
		}
	case []any:
		facts[path] = "list"
		for _, item := range value {
			pveAddFacts(facts, path+"["+pveRowName(item)+"]", item)
		}
	case string:
		if facts[path] = "string"; pveExactFields.MatchString(path) {
			facts[path] = fmt.Sprintf("%q", pveFromUpload.ReplaceAllString(value, "…"))
		}
	case float64:
		facts[path] = "number"
	default:
		facts[path] = fmt.Sprint(value)
	}
}

func pveRowName(item any) string {
	row, _ := item.(map[string]any)
	if row["upid"] != nil {
		return "task"
	}
	name, _ := cmp.Or(row["id"], row["key"], row["iface"], row["content"]).(string)
	if row["status"] == "unknown" {
		return name + " unknown"
	}
	return name
}

// pveDifferences returns each fact in which two replies differ, as "path: recorded, simulated". If
// the status differs, that is all. Only the rows that both have are compared, since lists lag behind.
func pveDifferences(recorded, simulated pveReply) []string {
	want, got := recorded.facts(), simulated.facts()
	paths := slices.Sorted(maps.Keys(want))
	for path := range got {
		if want[path] == "" {
			paths = append(paths, path)
		}
	}
	if want["status"] != got["status"] {
		paths = []string{"status"}
	}
	var differences []string
	for _, path := range paths {
		parent := path[:max(0, strings.LastIndexAny(path, ".["))]
		inBoth := want[parent] == got[parent] && !strings.HasSuffix(path, "]")
		if row := path[:strings.LastIndex(path, "]")+1]; row != "" {
			inBoth = inBoth && want[row] == got[row]
		}
		if want[path] != got[path] && (inBoth || path == "status" || path == "body") {
			differences = append(differences, fmt.Sprintf("%s: %s, simulated %s", path, cmp.Or(want[path], "absent"), cmp.Or(got[path], "absent")))
		}
	}
	return differences
}
