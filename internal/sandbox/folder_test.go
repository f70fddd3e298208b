package sandbox

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"

	simmaas "github.com/nodeyard/nodeyard/internal/sim/maas"
)

// Users have folders like this one, so the files in testdata must not be changed.
func TestAFolderOfTheFirstFormatOpensWhole(t *testing.T) {
	folder := Folder("testdata/format-1")
	if stored, err := folder.loadSettings(); err != nil || !stored.Installed || stored.APIPort*stored.GatewayPort*stored.MaasPort == 0 {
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
	simulator := simmaas.Start(site, simmaas.Options{})
	defer simulator.Close()
	if got := fmt.Sprint(simulator.Resolve("api.maas")); got != "[198.18.8.1] true" {
		t.Errorf("api.maas resolves to %s", got)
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
