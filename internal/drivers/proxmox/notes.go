package proxmox

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// notes is our part of a VM's description. The description is the only free text that a clone can
// be born with. VMs carry this form for years, so it must stay readable.
type notes struct {
	mark   driver.Mark
	holder string
	// disks are the slots whose disks are ours to destroy. They are written with the configuration,
	// so they are nil for a VM that has not been set up.
	disks []string
	// ownTPM is true once the template's TPM is gone, so that any TPM is the VM's own.
	ownTPM bool
}

var noteLine = regexp.MustCompile(`(?m)^nodeyard-(mark|holder|vmid|disks|tpm):[ \t]*(.*?)[ \t\r]*$`)

// readNotes returns none for a copy of a marked VM, since that has another VMID.
func readNotes(description, id string) notes {
	var n notes
	var writtenFor string
	for _, line := range noteLine.FindAllStringSubmatch(description, -1) {
		switch value := line[2]; line[1] {
		case "mark":
			// Whatever came before is the user's text.
			n, writtenFor = notes{mark: driver.Mark(value)}, ""
		case "holder":
			n.holder = value
		case "vmid":
			writtenFor = value
		case "disks":
			n.disks = append([]string{}, strings.Fields(value)...)
		case "tpm":
			n.ownTPM = value == "own"
		}
	}
	if writtenFor != id {
		return notes{}
	}
	return n
}

// describe returns a description with the user's text and then the notes. Proxmox shows it as Markdown.
func (n notes) describe(text, id string) string {
	block := fmt.Sprintf("nodeyard-mark: %s\nnodeyard-holder: %s\nnodeyard-vmid: %s\n", n.mark, n.holder, id)
	if n.disks != nil {
		block += "nodeyard-disks: " + strings.Join(n.disks, " ") + "\n"
	}
	if n.ownTPM {
		block += "nodeyard-tpm: own\n"
	}
	return strings.TrimSpace(strings.TrimSpace(text) + "\n\nNodeyard knows this VM by these lines. Do not change them.\n```\n" + block + "```")
}

func slotsOf(drives []drive) []string {
	slots := make([]string, len(drives))
	for i, d := range drives {
		slots[i] = d.slot
	}
	return slots
}
