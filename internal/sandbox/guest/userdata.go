package guest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

// files maps a path on the guest to its content. Nothing is written to the host under these paths.
type files map[string][]byte

// instructions are what user data asks of a machine, in whichever format.
type instructions struct {
	files    files
	commands []string
}

func readUserData(boot sim.Boot) (instructions, error) {
	reader, read := "cloud-init", func(data []byte) (instructions, error) { return readCloudConfig(data, boot) }
	if bytes.HasPrefix(bytes.TrimSpace(boot.UserData), []byte("{")) {
		reader, read = "Ignition", readIgnition
	}
	config, err := read(boot.UserData)
	if err != nil {
		return instructions{}, fmt.Errorf("%s: %w", reader, err)
	}
	return config, nil
}

func gunzip(packed []byte) ([]byte, error) {
	const maxFileBytes = 64 << 20
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(reader, maxFileBytes))
}
