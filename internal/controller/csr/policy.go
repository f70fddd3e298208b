package csr

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"unicode"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// policy is what a Cluster's annotations say.
type policy struct {
	enabled bool
	ranges  []netip.Prefix
}

// policyOf also returns as much as is safe to go by if an annotation cannot be read.
func policyOf(cluster *clusterv1.Cluster) (policy, error) {
	switch value, set := cluster.Annotations[infrav1.ApproveKubeletCertificatesAnnotation]; {
	case value == "false":
		return policy{}, nil
	case set && value != "true":
		return policy{}, fmt.Errorf(`the annotation %s is %.64q, so no certificate is approved: set it to "true" or "false"`, infrav1.ApproveKubeletCertificatesAnnotation, value)
	}
	p := policy{enabled: true}
	for _, cidr := range strings.FieldsFunc(cluster.Annotations[infrav1.KubeletAddressRangesAnnotation], func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		prefix, err := netip.ParsePrefix(cidr)
		if err != nil {
			return policy{enabled: true}, fmt.Errorf("the annotation %s has the invalid range %.64q, so all of its ranges are ignored: write CIDRs such as 192.0.2.0/24, separated by commas",
				infrav1.KubeletAddressRangesAnnotation, cidr)
		}
		p.ranges = append(p.ranges, prefix)
	}
	return p, nil
}

func (p policy) allows(address netip.Addr) bool {
	return slices.ContainsFunc(p.ranges, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}
