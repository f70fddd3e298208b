package maas

import (
	_ "embed"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"github.com/nodeyard/nodeyard/internal/bootstrap"
)

//go:embed guard.py
var guardProgram string

const guardPath = "/etc/nodeyard/maas-guard.py"

// guarded has a host keep its Pods away from MAAS, which goes on serving this data, and the keys in
// it, to whoever knows the host's system ID.
func (d *Driver) guarded(data []byte) []byte {
	return bootstrap.RunAtBoot(data, GuardCommand(d.client.server, d.managerNamespace))
}

// GuardCommand returns the shell command that installs the guard against the MAAS at a URL. It uses
// cloud-init's own Python, which every image has. The Pods of the namespaces are let through.
func GuardCommand(server string, namespaces ...string) string {
	return fmt.Sprintf(`mkdir -p /etc/nodeyard && echo %s | base64 -d >%[2]s && $(sed -n '1s/^#!//p' "$(command -v cloud-init)") %[2]s install`,
		base64.StdEncoding.EncodeToString([]byte(guardFor(server, namespaces...))), guardPath)
}

func guardFor(server string, namespaces ...string) string {
	return "SERVER = " + strconv.QuoteToASCII(server) + "\nNAMESPACES = " + strconv.QuoteToASCII(strings.Join(namespaces, " ")) + "\n" + guardProgram
}
