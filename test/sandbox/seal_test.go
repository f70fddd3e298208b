package sandbox_test

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
)

// outside is a listener of the test's own that the sandbox did not open.
func outside(u user) (address *net.TCPAddr, connections *atomic.Int32) {
	u.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	u.must(err)
	u.Cleanup(func() { listener.Close() })
	connections = &atomic.Int32{}
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			connections.Add(1)
			connection.Close()
		}
	}()
	return listener.Addr().(*net.TCPAddr), connections
}

func TestASealedSandboxReachesNoBackEndOutside(t *testing.T) {
	t.Parallel()
	u := userOfShared(t, "sealed")
	address, connections := outside(u)
	for i, url := range []string{"http://" + address.String(), "https://" + address.String(), fmt.Sprint("http://localhost:", address.Port)} {
		name := fmt.Sprint("c", i)
		u.apply(secret(name, url, "a:b:c") + "---" + bareCluster(name, "", "credentialsRef: {name: "+name+"}", "image: kubernetes"))
		u.wantText(u.awaitCondition(&infrav1.MaasCluster{}, name, infrav1.ReadyCondition, infrav1.BackendUnreachableReason), "--allow-network")
	}
	if connections.Load() != 0 {
		t.Errorf("the listener outside got %d connections", connections.Load())
	}
	u.deleteAll()
}

func TestASealedSandboxReachesNoAPIServerOutside(t *testing.T) {
	t.Parallel()
	u := userOfShared(t, "sealed-endpoint")
	if !u.status().Isolated {
		t.Skip("this system allows no network namespace, without which the seal does not cover loopback endpoints")
	}
	address, connections := outside(u)
	u.apply(bareCluster("c", "", fmt.Sprintf("controlPlaneEndpoint: {host: 127.0.0.1, port: %d}", address.Port), "image: none") + fmt.Sprintf(`---
apiVersion: v1
kind: Secret
metadata: {name: c-kubeconfig, labels: {cluster.x-k8s.io/cluster-name: c}}
stringData:
  value: '{"current-context":"c","contexts":[{"name":"c","context":{"cluster":"c"}}],"clusters":[{"name":"c","cluster":{"server":"https://%s"}}]}'
`, address))
	u.await("Cluster API and Nodeyard to try the endpoint", func() bool {
		log, _ := os.ReadFile(filepath.Join(u.folder.Logs(), "cluster-api.log"))
		message := u.awaitCondition(&infrav1.MaasCluster{}, "c", infrav1.APIServerAvailableCondition, infrav1.APIServerNotReadyReason)
		return strings.Contains(string(log), "https://"+address.String()) && strings.Contains(message, "nothing answers")
	})
	if connections.Load() != 0 {
		t.Errorf("the listener outside got %d connections", connections.Load())
	}
	u.deleteAll()
}

// simulate runs a simulator on the test's loopback, and returns its exports up to the one named last.
func simulate(t *testing.T, backend, last string) map[string]string {
	t.Helper()
	command := exec.CommandContext(t.Context(), binary, "simulate", backend)
	output, err := command.StdoutPipe()
	if err = errors.Join(err, command.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Wait() })
	exports := map[string]string{}
	for lines := bufio.NewScanner(output); exports[last] == "" && lines.Scan(); {
		name, value, _ := strings.Cut(strings.TrimPrefix(lines.Text(), "export "), "=")
		exports[name] = strings.Trim(value, "'")
	}
	return exports
}

// The "real" back ends here are `nodeyard simulate`.
func TestAnOpenSandboxManagesRealMachinesAndWillNotDesertThem(t *testing.T) {
	t.Parallel()
	endpoint := simulate(t, "maas", "MAAS_NON_ADMIN_API_KEY")["MAAS_ENDPOINT"]
	proxmox := simulate(t, "proxmox", "PROXMOX_ROOT_CA_BASE64")

	// The path is too long for a Unix socket.
	folder := sandbox.Folder(filepath.Join(os.Getenv(workVariable), "sandbox-"+strings.Repeat("open", 30)))
	t.Cleanup(func() { stopSandbox(t, folder) })
	_, err := nodeyardOn(folder, "sandbox", "up", "--allow-network")
	check(t, err)
	u := newUser(t, folder, "default")
	u.apply(secret("real", endpoint, simmaas.AdminKey) + "---" + bareCluster("real", "", "credentialsRef: {name: real}", "image: kubernetes"))
	u.apply(proxmoxSecret("pve", proxmox["PROXMOX_URL"], proxmox["PROXMOX_ROOT_CA_BASE64"]) + smallProxmox("pve", 1, `"credentialsRef":{"name":"pve"}`, fromTemplate))
	var vm infrav1.ProxmoxMachine
	u.await("a claim on a VM", func() bool {
		for _, vm = range u.proxmoxMachines() {
			return vm.Spec.Claim != nil && vm.Spec.Claim.Taken
		}
		return false
	})
	u.awaitCondition(&infrav1.MaasMachine{}, "real", infrav1.ReadyCondition, infrav1.ReadyReason)
	if held := u.inventory().Instances; len(held) != 0 {
		t.Errorf("the sandbox's own simulator holds %v", held)
	}

	_, err = u.try("", "nodeyard sandbox up")
	u.wantRefusal("a sealed sandbox in place of the open one", err, "other options")
	_, err = u.try("", "nodeyard sandbox down")
	u.wantRefusal("down", err, "MaasMachine default/real holds h00001 on "+endpoint)
	u.wantRefusal("down", err, fmt.Sprintf("ProxmoxMachine default/%s holds %s on %s", vm.Name, vm.Spec.Claim.ID, proxmox["PROXMOX_URL"]))
	u.sh("nodeyard sandbox down --force")
	_, err = u.try("", "nodeyard sandbox up")
	u.wantRefusal("reopening it sealed", err, "up --allow-network")
	u.await("all processes to end", func() bool { return u.processes() == 0 })
	u.wantText(u.sh("nodeyard sandbox down"), "No sandbox is running")
}
