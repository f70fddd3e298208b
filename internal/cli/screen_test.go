package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"sigs.k8s.io/yaml"
)

// steering sets the title, clears the screen in both ways, colors, and overwrites the line.
const steering = "said\x1b]0;title\a\x1b[2J\u009b2J\x1b[31m\x7f\rover"

func wantHarmless(t *testing.T, text string) {
	t.Helper()
	if !strings.Contains(text, "said") || !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
		t.Errorf("got %q", text)
	}
}

func TestAServersControlCharactersDoNotReachTheTerminal(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		discovery, found := map[string]string{
			"/api":                          `{}`,
			"/apis":                         `{"groups": [{"name": "apiextensions.k8s.io", "versions": [{"groupVersion": "apiextensions.k8s.io/v1", "version": "v1"}]}]}`,
			"/apis/apiextensions.k8s.io/v1": `{"resources": [{"name": "customresourcedefinitions", "kind": "CustomResourceDefinition"}]}`,
		}[r.URL.Path]
		if !found {
			w.WriteHeader(http.StatusBadRequest)
			_ = json.NewEncoder(w).Encode(map[string]string{"apiVersion": "v1", "kind": "Status", "status": "Failure", "message": steering})
			return
		}
		fmt.Fprint(w, discovery)
	}))
	defer server.Close()
	kubeconfig := fileWith(t, "{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: '"+server.URL+"'}}]}")
	wantHarmless(t, failure(t, "takeover", "check", "maas", "--kubeconfig", kubeconfig))
}

func TestAFilesControlCharactersDoNotReachTheTerminal(t *testing.T) {
	remote := strings.Replace(remoteFile, "instanceType: large", fmt.Sprintf("instanceType: %+q", steering), 1)
	for _, format := range []string{"yaml", "json"} {
		list, report := planFor(t, hivePool+"  adoptMachineSets: [c-worker-b]\n", remote, "-o", format)
		wantHarmless(t, list)
		wantHarmless(t, report)
		// Programs get the text whole.
		var decoded any
		if err := yaml.Unmarshal([]byte(list), &decoded); err != nil || !strings.Contains(fmt.Sprint(decoded), steering) || format == "json" && !json.Valid([]byte(list)) {
			t.Errorf("%v: %s", err, list)
		}
	}
}

func TestProgressShowsNoControlCharactersButItsOwn(t *testing.T) {
	var plain, live strings.Builder
	rows := []row{{steering, steering, steering, steering}}
	newDisplay(&plain).show(rows)
	wantHarmless(t, plain.String())
	(&liveDisplay{out: &live, width: func() int { return 200 }}).show(rows)
	wantHarmless(t, strings.NewReplacer("\x1b[K\n", "\n", "\x1b[J", "").Replace(live.String()))
}
