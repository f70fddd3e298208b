// Package clouds_test asks simulated clouds, and moto, through the vendors' SDKs. It is one package
// so that those are linked once.
package clouds_test

import (
	"flag"
	"testing"

	"github.com/nodeyard/nodeyard/test/support/isolated"
)

func TestMain(m *testing.M) {
	// The tests mostly wait for the SDKs' pauses between tries. The command line still wins.
	if err := flag.Set("test.parallel", "32"); err != nil {
		panic(err)
	}
	isolated.Main(m)
}
