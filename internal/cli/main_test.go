package cli

import (
	"errors"
	"log"
	"os"
	"testing"
)

// TestMain hides the developer's clusters, which `doctor -f` would ask.
func TestMain(m *testing.M) {
	if err := errors.Join(os.Setenv("KUBECONFIG", os.DevNull), os.Unsetenv("KUBERNETES_SERVICE_HOST"), os.Unsetenv("KUBERNETES_MASTER")); err != nil {
		log.Fatal(err)
	}
	m.Run()
}
