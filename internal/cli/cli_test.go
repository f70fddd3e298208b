package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestBadInputNamesTheCauseAndTheRemedy(t *testing.T) {
	folder := func(name, content string) string {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return dir
	}
	t.Setenv("NODEYARD_SANDBOX", t.TempDir())
	// So that no case can get as far as building or starting anything.
	t.Setenv("NODEYARD_ASSETS", t.TempDir())
	t.Setenv("KUBECONFIG", filepath.Join(folder("empty", ""), "empty"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	for args, says := range map[string]string{
		"manager --backends maas,nope":                     `"nope", which is not a back end: choose from maas`,
		"manager --max-attempts 0":                         "--max-attempts must be from 1",
		"manager --nope":                                   "see `nodeyard manager --help`",
		"demo --example nope":                              "mixed, pool-aws, pool-azure, pool-gcp, proxmox",
		"simulate nope":                                    "`nodeyard simulate --help`",
		"simulate maas --version 2.9":                      "from 3.2 to 3.7",
		"simulate proxmox --version 7":                     "choose 8 or 9",
		"simulate proxmox --hosts 0":                       "--hosts must be from 1 to 100",
		"sandbox up --maas-hosts -1":                       "--maas-hosts must be from 0 to 2000",
		"simulate hivelocity --version 3":                  "only version 2",
		"sandbox up --hivelocity-hosts -1":                 "--hivelocity-hosts must be from 0 to 2000",
		"takeover check":                                   "BACKEND is missing",
		"takeover check kubemark":                          "choose from proxmox, maas, hivelocity",
		"takeover check maas":                              "set KUBECONFIG, or pass --kubeconfig",
		"takeover check maas --kubeconfig nowhere":         "check --kubeconfig and --context",
		"takeover switch maas":                             "--backup is missing",
		"doctor":                                           "pass --kubeconfig. To check a manifest without a cluster, use -f",
		"doctor -f nowhere.yaml":                           "nowhere.yaml: no such file",
		"doctor -f - -f -":                                 "only one file can be standard input",
		"doctor -f a --local --context b":                  "remove either --local, or --kubeconfig and --context",
		"doctor -f ../../examples/maas.yaml":               "clusterctl generate yaml --from ../../examples/maas.yaml | nodeyard doctor -f -",
		"orphans":                                          "set KUBECONFIG",
		"orphans relase a":                                 `unexpected argument "relase"`,
		"orphans release":                                  "NAME is missing",
		"sandbox nope":                                     "`nodeyard sandbox --help`",
		"sandbox status":                                   "start one with `nodeyard sandbox up`",
		"sandbox second":                                   "start one with `nodeyard sandbox up`",
		"sandbox inventory -o xml":                         "choose table, json or yaml",
		"sandbox kubeconfig":                               "CLUSTER is missing",
		"sandbox fault hang a b":                           `unexpected argument "b"`,
		"sandbox up --guest-image nowhere":                 "build one with hack/guest-image.sh",
		"sandbox up --speed 0":                             "--speed must be above zero",
		"sandbox up":                                       "NODEYARD_ASSETS does not name a directory with all of the programs",
		"sandbox up --dir " + folder("kubeconfig", "mine"): `its "kubeconfig" would be overwritten`,
		"sandbox up --dir " + folder("sandbox.json", `{"format":99}`): "has format 99",
		"sandbox up --dir " + folder("sandbox.json", `{`):             "restore it",
	} {
		var stdout, stderr strings.Builder
		if status := Run(t.Context(), strings.Fields(args), &stdout, &stderr); status != 1 || !strings.Contains(stderr.String(), says) || stdout.Len() > 0 {
			t.Errorf("nodeyard %s: status %d, output %q, error %q; want %q", args, status, stdout.String(), stderr.String(), says)
		}
	}
}

func TestThePlainDisplayPrintsEachChangeOnce(t *testing.T) {
	var out strings.Builder
	display := newDisplay(&out)
	display.show([]row{{"a", "MAAS", "Pending", ""}, {"b", "Proxmox", "Pending", ""}})
	display.show([]row{{"a", "MAAS", "Pending", ""}, {"b", "Proxmox", "Running", ""}})
	if got := out.String(); strings.Count(got, "\n") != 3 || strings.Count(got, "Running") != 1 || strings.Count(got, "Proxmox") != 2 {
		t.Errorf("got %q", got)
	}
}

func TestTheLiveDisplayRedrawsInPlaceAndNeverWraps(t *testing.T) {
	var out strings.Builder
	display := &liveDisplay{out: &out, width: func() int { return 41 }}
	rows := []row{{"a", "MAAS", "Pending", strings.Repeat("long ", 20)}}
	display.show(rows)
	out.Reset()
	display.show(rows)
	if got := out.String(); !strings.HasPrefix(got, "\x1b[A\x1b[ANAME") || !strings.Contains(got, "a      MAAS       Pending   long long l…\x1b[K\n") {
		t.Errorf("got %q", got)
	}
}
