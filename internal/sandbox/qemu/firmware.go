package qemu

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// ovmfDir is where the package ovmf of Debian and Ubuntu puts the firmware.
const ovmfDir = "/usr/share/OVMF"

// motherboard returns the arguments for a guest's chipset and firmware.
func motherboard(g Guest) ([]string, error) {
	args, variant := []string{"-machine", "pc"}, ""
	switch {
	case g.VM.SecureBoot && !g.VM.Q35:
		return nil, errors.New("a real guest needs q35 for Secure Boot, as Debian's OVMF does")
	case g.VM.SecureBoot:
		args, variant = []string{"-machine", "q35,smm=on", "-global", "driver=cfi.pflash01,property=secure,value=on"}, ".ms"
	case g.VM.Q35:
		args = []string{"-machine", "q35"}
	}
	if !g.VM.UEFI {
		return args, nil
	}
	code, variables := filepath.Join(ovmfDir, "OVMF_CODE_4M"+variant+".fd"), filepath.Join(g.DiskDir, "efivars.fd")
	initial, err := os.ReadFile(filepath.Join(ovmfDir, "OVMF_VARS_4M"+variant+".fd"))
	if err != nil {
		return nil, fmt.Errorf("a real guest under UEFI needs the package ovmf, so install it: %w", err)
	}
	if _, err = os.Stat(variables); errors.Is(err, fs.ErrNotExist) {
		err = os.WriteFile(variables, initial, 0o600)
	}
	return append(args, "-drive", "if=pflash,format=raw,readonly=on,file="+code, "-drive", "if=pflash,format=raw,file="+escape(variables)), err
}
