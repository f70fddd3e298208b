package world

import (
	"crypto/tls"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// MachineAt names a machine whose objects another world made.
func (w *World) MachineAt(key client.ObjectKey) Machine { return Machine{w, key} }

// TrustCA has the workload cluster accept the hollow nodes of a cluster that another world made.
func (w *World) TrustCA(secret *corev1.Secret) {
	w.T.Helper()
	ca, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	w.Must(err)
	w.ca = ca
}
