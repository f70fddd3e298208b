// Command nodeyard is the program for workstations: the tools, the sandbox, the simulators and the manager.
package main

import (
	"os"

	"github.com/nodeyard/nodeyard/internal/cli"
)

func main() { os.Exit(cli.Main()) }
