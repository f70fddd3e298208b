package openshift

import (
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim/cloud"
)

const gcpKind = "GCPMachineProviderSpec"

type gcp struct {
	// apiVersion is that of the provider specs.
	apiVersion string
}

func (gcp) name() string { return "GCP" }

func (g gcp) status(d Description) map[string]any {
	return map[string]any{"type": g.name(), "gcp": map[string]any{"projectID": cloud.GCPProject, "region": d.Region}}
}

func (gcp) zoneSuffix(d Description, zone string) string {
	return strings.TrimPrefix(zone, d.Region+"-")
}

func (gcp) setLabels(d Description) map[string]string {
	return map[string]string{machinev1.MachineClusterIDLabel: d.InfrastructureName}
}

func (g gcp) providerSpec(d Description, r role, zone string) runtime.Object {
	const image = "projects/acme-images/global/images/rhcos-"
	spec := &machinev1.GCPMachineProviderSpec{
		TypeMeta:  metav1.TypeMeta{APIVersion: g.apiVersion, Kind: gcpKind},
		ProjectID: cloud.GCPProject, Region: d.Region, Zone: zone, MachineType: "n2-standard-4",
		Disks:             []*machinev1.GCPDisk{{AutoDelete: true, Boot: true, SizeGB: 128, Type: "pd-ssd", Image: image + "9-6-20260112"}},
		NetworkInterfaces: []*machinev1.GCPNetworkInterface{{Network: "acme-network", Subnetwork: "acme-" + string(r) + "s"}},
		ServiceAccounts: []machinev1.GCPServiceAccount{{
			Email: "acme-" + string(r) + "s@" + cloud.GCPProject + ".iam.gserviceaccount.com", Scopes: []string{"https://www.googleapis.com/auth/cloud-platform"},
		}},
		Tags:              []string{d.InfrastructureName + "-" + string(r)},
		UserDataSecret:    &corev1.LocalObjectReference{Name: r.userDataSecret()},
		CredentialsSecret: &corev1.LocalObjectReference{Name: "gcp-cloud-credentials"},
	}
	if r == master {
		spec.Disks[0].Image, spec.TargetPools = image+"9-4-20250304", []string{d.InfrastructureName + "-api"}
	}
	return spec
}
