package hivelocity

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/nodeyard/nodeyard/internal/bootstrap"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// domain completes a host name, since a reload wants one in full. It is the old provider's.
const domain = ".example.com"

// hostname is also the Node's name, which the guest takes from the first label.
func hostname(m machine) string { return strings.ReplaceAll(m.Hostname, ".", "-") }

// stamp is the second line of every script that is sent. It is how a reload is recognized whose
// answer was lost, so its form must not change.
type stamp struct {
	// call is callInstall or callWipe.
	call string
	mark driver.Mark
	at   time.Time
}

var stampForm = regexp.MustCompile(`\A[^\n]*\n# nodeyard (\w+) (\S+) (\S+)\r?(\n|\z)`)

// stampOf returns the zero stamp for a script that has none.
func stampOf(script string) stamp {
	parts := stampForm.FindStringSubmatch(script)
	if parts == nil {
		return stamp{}
	}
	at, err := time.Parse(time.RFC3339, parts[3])
	if err != nil {
		return stamp{}
	}
	return stamp{parts[1], driver.Mark(parts[2]), at}
}

// on puts the stamp after the first line, by which Hivelocity recognizes a script.
func (s stamp) on(script string) string {
	first, rest, _ := strings.Cut(script, "\n")
	return fmt.Sprintf("%s\n# nodeyard %s %s %s\n%s", first, s.call, s.mark, s.at.UTC().Format(time.RFC3339), rest)
}

// maxScriptBytes is our own limit, since Hivelocity states none.
const maxScriptBytes = 4 << 20

// wipeScript does nothing. Leaving the script out might keep the stored one.
const wipeScript = "#cloud-config\n{}\n"

var (
	scriptHeader = regexp.MustCompile(`\A(#cloud-config[ \t\r]*\n|#!)`)
	// The old provider's template has this as the kubelet's provider ID, and replaces it with shell
	// commands. Those still find their own text, and then nothing to replace.
	oldPlaceholder = regexp.MustCompile(`(?m)(: +["']?)DEVICE_ID_PREKUBEADM(["']?\r?)$`)
)

// installScript returns the bootstrap data as the device must get it, but for the stamp.
func installScript(ctx context.Context, m machine, id, location string) (string, error) {
	data, err := m.BootstrapData(ctx)
	if err != nil {
		return "", err
	}
	data, err = bootstrap.Render(data, bootstrap.Guest{
		InstanceID: id, Hostname: hostname(m), ProviderID: providerIDPrefix + id,
		Zone: location, ControlPlaneHost: m.ControlPlaneHost, KubernetesVersion: m.KubernetesVersion,
	})
	data = bytes.TrimLeft(data, " \t\r\n")
	switch {
	case err != nil:
		return "", &driver.Error{Class: driver.Misconfigured, Err: err}
	case len(data) > maxScriptBytes:
		return "", driver.Errorf(driver.Misconfigured, "the bootstrap data has %d bytes, and Nodeyard sends at most %d to Hivelocity: have the machine download large files instead", len(data), maxScriptBytes)
	case !scriptHeader.Match(data):
		return "", driver.Errorf(driver.Misconfigured, "the bootstrap data is neither a cloud-config nor a shell script, and Nodeyard sends no other format to Hivelocity: use the format cloud-config")
	case !utf8.Valid(data):
		return "", driver.Errorf(driver.Misconfigured, "the bootstrap data is not UTF-8, which Hivelocity's API needs: write binary files in base64")
	}
	return oldPlaceholder.ReplaceAllString(string(data), "${1}"+providerIDPrefix+id+"${2}"), nil
}
