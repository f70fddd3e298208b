package managerenv

import (
	"errors"
	"fmt"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeyard/nodeyard/internal/manager"
)

// NewScheme has the manager's kinds, and those of its installation.
func NewScheme() (*runtime.Scheme, error) {
	// Libraries would log what the commands report.
	ctrllog.SetLogger(logr.Discard())
	scheme, err := manager.NewScheme()
	return scheme, errors.Join(err, appsv1.AddToScheme(scheme), coordinationv1.AddToScheme(scheme))
}

// Connect returns a client of a management cluster, and which of Nodeyard's kinds that serves.
func Connect(config *rest.Config) (client.Client, manager.Served, error) {
	scheme, err := NewScheme()
	if err != nil {
		return nil, nil, err
	}
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, nil, err
	}
	served, err := manager.Discover(server)
	if err != nil {
		return nil, nil, fmt.Errorf("%w: check --kubeconfig and --context", err)
	}
	kube, err := client.New(config, client.Options{Scheme: scheme})
	return kube, served, err
}
