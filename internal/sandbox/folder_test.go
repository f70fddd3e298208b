package sandbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"testing"

	"github.com/nodeyard/nodeyard"
	"github.com/nodeyard/nodeyard/internal/sandbox/network"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/internal/sandbox/simulated"
)

// Users have folders like this one, so the files in testdata must not be changed.
func TestAFolderOfTheFirstFormatOpensWhole(t *testing.T) {
	folder := Folder("testdata/format-1")
	if stored, err := folder.loadSettings(); err != nil || !stored.Installed || stored.APIPort*stored.GatewayPort*stored.PlainPort == 0 {
		t.Errorf("got %+v, %v", stored, err)
	}
	data, err := os.ReadFile(folder.path("simulators", "maas.json"))
	if err != nil {
		t.Fatal(err)
	}
	site, decoder := &simmaas.Site{}, json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(site); err != nil {
		t.Fatal(err)
	}

	// A copy, since a running simulator saves its site. It has nothing of the later back ends.
	s := &server{launch: launch{Folder: Folder(t.TempDir()), Options: DefaultOptions()}, network: network.New(false)}
	if err := errors.Join(os.CopyFS(string(s.Folder), os.DirFS(string(folder))), s.openSimulatorsCA(t.Context())); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.stop)
	for _, b := range simulated.Backends {
		running, err := s.startSimulator(b)
		if err != nil {
			t.Fatal(err)
		}
		s.simulators = append(s.simulators, running)
	}
	if got := fmt.Sprint(s.simulators[0].Simulator.(simulated.NameServer).Resolve("api.maas")); got != "[198.18.8.1] true" {
		t.Errorf("api.maas resolves to %s", got)
	}
}

func TestThePoolsCredentialsOutliveTheSandboxProcess(t *testing.T) {
	folder := Folder(t.TempDir())
	open := func() []Variable {
		s := &server{launch: launch{Folder: folder, Options: DefaultOptions()}, network: network.New(false)}
		defer s.stop()
		if err := errors.Join(s.openSimulatorsCA(t.Context()), s.startClouds(t.Context()), s.openRemotes(t.Context())); err != nil {
			t.Fatal(err)
		}
		return s.variables()
	}
	first := open()
	if !slices.Equal(first, open()) {
		t.Error("the variables have changed")
	}
	examples, _ := fs.Glob(nodeyard.Files, "examples/pool-*.yaml")
	for _, example := range examples {
		text, _ := nodeyard.Files.ReadFile(example)
		for _, used := range regexp.MustCompile(`\$\{(\w+)`).FindAllStringSubmatch(string(text), -1) {
			if !slices.ContainsFunc(first, func(v Variable) bool { return v.Name == used[1] && v.Value != "" }) {
				t.Errorf("%s uses %s, which the sandbox does not export", example, used[1])
			}
		}
	}
}

func TestOnlyAClaimWhoseEveryURLIsASimulatorsIsSimulated(t *testing.T) {
	s := &server{settings: settings{PlainPort: 24822}}
	for claimed, want := range map[string]bool{
		"http://127.0.0.1:24822/MAAS":                                         true,
		"http://localhost:24822/MAAS":                                         true,
		"https://pve2.sandbox.invalid:8006":                                   true,
		"https://pve1.sandbox.invalid:8006 https://pve3.sandbox.invalid:8006": true,
		"http://127.0.0.1:5240/MAAS":                                          false,
		"https://pve1.example:8006":                                           false,
		"https://pve1.sandbox.invalid:8006 https://pve2.example:8006":         false,
		"": false,
	} {
		if got := s.simulates(claimed); got != want {
			t.Errorf("%q: got %t", claimed, got)
		}
	}
}

func TestQuotedTextReachesAShellUnchanged(t *testing.T) {
	for _, text := range []string{"", "plain/path", "a b", "it's", "a$(echo x)b", "a`echo x`b", "a\nb", `a"\b`} {
		got, err := exec.CommandContext(t.Context(), "sh", "-c", "printf %s "+ShellQuote(text)).Output()
		if err != nil || string(got) != text {
			t.Errorf("%q came out as %q, %v", text, got, err)
		}
	}
}
