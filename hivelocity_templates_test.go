package nodeyard_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"
)

func TestOurHivelocityFlavorsRequireAnEndpointThatOutlivesAMachine(t *testing.T) {
	for name, text := range readAll(t, "templates/cluster-template-hivelocity*.yaml") {
		defaults, err := yamlprocessor.NewSimpleProcessor().GetVariableMap([]byte(text))
		if fallback, used := defaults["CONTROL_PLANE_ENDPOINT_HOST"]; err != nil || !used || fallback != nil {
			t.Errorf("%s can be generated without CONTROL_PLANE_ENDPOINT_HOST (%v)", name, err)
		}
	}
}

func TestEveryHivelocityMachineInstallsItsOwnVersionOfKubernetes(t *testing.T) {
	for name, text := range readAll(t, "templates/cluster-template-hivelocity.yaml", "templates/clusterclass-nodeyard-hivelocity.yaml", "examples/hivelocity.yaml") {
		t.Run(name, func(t *testing.T) {
			var script string
			installs := 0
			for _, value := range leaves(generate(t, text, nil)) {
				if value, _ := value.(string); strings.HasPrefix(value, "#!/bin/sh") {
					script = value
				} else if value == "/usr/local/sbin/install-kubernetes {{ ds.meta_data.kubernetes_version }}" {
					installs++
				}
			}
			if installs != 2 || script == "" {
				t.Fatalf("want a script that the control plane and the workers run, got %d commands and %q", installs, script)
			}
			calls := runOnStubs(t, script, "v1.34.3")
			for _, want := range []string{
				"https://pkgs.k8s.io/core:/stable:/v1.34/deb/Release.key", "containerd kubelet=1.34.3-* kubeadm=1.34.3-* kubectl=1.34.3-*", "systemctl enable containerd kubelet",
			} {
				if !strings.Contains(calls, want) {
					t.Errorf("want %q among the calls:\n%s", want, calls)
				}
			}
		})
	}
}

// runOnStubs runs a script with /etc in a temporary folder, and returns its calls of the programs that
// would change the system or use the network. Like a minimal Ubuntu 20.04, it has no curl until one is
// installed, and that one lacks --retry-all-errors.
func runOnStubs(t *testing.T, script string, args ...string) string {
	t.Helper()
	root := t.TempDir()
	const stubs = `
note() { echo "$*" >>"$ROOT/calls"; }
modprobe() { note modprobe "$@"; }
sysctl() { note sysctl "$@"; }
systemctl() { note systemctl "$@"; }
kubeadm() { echo registry.k8s.io/pause:3.10; }
sleep() { :; }
curl() { grep -q '^apt-get.* install .*curl' "$ROOT/calls" && note curl "$@" && ! echo "$*" | grep -q -e --retry-all-errors; }
mkdir -p "$ROOT/etc/modules-load.d" "$ROOT/etc/sysctl.d" "$ROOT/etc/apt/sources.list.d"
`
	for _, program := range []string{"apt-get", "apt-mark"} {
		if err := os.WriteFile(filepath.Join(root, program), []byte("#!/bin/sh\necho \""+program+" $*\" >>\"$ROOT/calls\"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	command := exec.CommandContext(t.Context(), "sh", append([]string{"-c", stubs + strings.ReplaceAll(script, "/etc/", root+"/etc/"), "sh"}, args...)...)
	command.Env = []string{"ROOT=" + root, "PATH=" + root + ":" + os.Getenv("PATH")}
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	calls, err := os.ReadFile(filepath.Join(root, "calls"))
	if err != nil {
		t.Fatal(err)
	}
	return string(calls)
}
