package v1beta1

// Annotations of a Cluster, which steer the approval of its kubelets' serving certificates.
const (
	// ApproveKubeletCertificatesAnnotation is "true", as by default, or "false".
	ApproveKubeletCertificatesAnnotation = "nodeyard.io/approve-kubelet-certificates"
	// KubeletAddressRangesAnnotation holds CIDRs, with commas between. Within them a kubelet may ask
	// for addresses that its back end did not assign.
	KubeletAddressRangesAnnotation = "nodeyard.io/kubelet-address-ranges"
)

// PendingReasonAnnotation says, on a kubelet's CertificateSigningRequest, why it is not approved.
const PendingReasonAnnotation = "nodeyard.io/pending-reason"
