package isolated_test

import (
	"net"
	"testing"

	"github.com/nodeyard/nodeyard/test/support/isolated"
)

func TestMain(m *testing.M) { isolated.Main(m) }

func TestOnlyLoopbackIsUp(t *testing.T) {
	if !isolated.Active() {
		t.Skip("this system allows no network namespace")
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, found := range interfaces {
		if up, loopback := found.Flags&net.FlagUp != 0, found.Flags&net.FlagLoopback != 0; up != loopback {
			t.Errorf("interface %s is %s", found.Name, found.Flags)
		}
	}
}
