// Command nodeyard is the manager, the sandbox and the simulators.
package main

import (
	"os"

	"github.com/nodeyard/nodeyard/internal/cli"
)

func main() { os.Exit(cli.Main()) }
