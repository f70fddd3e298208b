package csr

import (
	"context"
	"errors"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
)

// snapshot is what is gathered once for all of a cluster's requests.
type snapshot struct {
	*Reconciler
	common evidence
	byNode map[string][]*clusterv1.Machine
}

// holder is an infrastructure machine, or nothing for an endpoint.
type holder struct{ kind, namespace, name string }

func holderOf(machine *clusterv1.Machine) holder {
	return holder{machine.Spec.InfrastructureRef.Kind, machine.Namespace, machine.Spec.InfrastructureRef.Name}
}

func (r *Reconciler) snapshot(ctx context.Context, cluster *clusterv1.Cluster, p policy) (*snapshot, error) {
	s := &snapshot{Reconciler: r, common: evidence{cluster: cluster, policy: p}, byNode: map[string][]*clusterv1.Machine{}}
	var machines clusterv1.MachineList
	if err := r.Client.List(ctx, &machines, client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	for i := range machines.Items {
		machine := &machines.Items[i]
		_, ours := kinds.Find(r.Machines, machine.Spec.InfrastructureRef)
		s.common.shared = s.common.shared || !ours
		if machine.Spec.ClusterName == cluster.Name {
			s.byNode[machine.Status.NodeRef.Name] = append(s.byNode[machine.Status.NodeRef.Name], machine)
		}
	}

	var (
		holders map[netip.Addr][]holder
		err     error
	)
	// Without ranges, no address but a machine's own can pass.
	if len(p.ranges) > 0 {
		if holders, err = r.addressHolders(ctx); err != nil {
			return nil, err
		}
		if s.common.unseen, err = s.firstUnseen(ctx, machines.Items); err != nil {
			return nil, err
		}
	}
	s.common.elsewhere = func(address netip.Addr, self *clusterv1.Machine) bool {
		return slices.ContainsFunc(holders[address], func(h holder) bool { return h != holderOf(self) })
	}
	s.common.apiService, err = r.apiServiceAddresses(ctx, client.ObjectKeyFromObject(cluster))
	return s, err
}

// firstUnseen keeps an empty status from making a machine's addresses look free. It stays within the
// cluster, where alone a certificate is trusted, so that no stranger's outage holds one up.
func (s *snapshot) firstUnseen(ctx context.Context, machines []clusterv1.Machine) (string, error) {
	var first string
	for i := range machines {
		m, err := s.member(ctx, &machines[i])
		if err != nil {
			return "", err
		}
		if m.infra != nil && kinds.Unseen(m.infra) && (first == "" || m.machine.Name < first) {
			first = m.machine.Name
		}
	}
	return first, nil
}

// addressHolders goes through all namespaces, since clusters share networks.
func (r *Reconciler) addressHolders(ctx context.Context) (map[netip.Addr][]holder, error) {
	var (
		machines clusterv1.MachineList
		clusters clusterv1.ClusterList
	)
	if err := errors.Join(r.Everywhere.List(ctx, &machines, client.UnsafeDisableDeepCopy), r.Everywhere.List(ctx, &clusters, client.UnsafeDisableDeepCopy)); err != nil {
		return nil, err
	}
	holders := map[netip.Addr][]holder{}
	add := func(text string, h holder) {
		if address := parseAddress(text); address.IsValid() {
			holders[address] = append(holders[address], h)
		}
	}
	for i := range clusters.Items {
		add(clusters.Items[i].Spec.ControlPlaneEndpoint.Host, holder{})
	}
	for i := range machines.Items {
		for _, address := range machines.Items[i].Status.Addresses {
			add(address.Address, holderOf(&machines.Items[i]))
		}
	}
	// Ours have addresses before their Machines show them, and some that those never show.
	for _, kind := range r.Machines {
		all, err := kind.List(ctx, r.Everywhere)
		if err != nil {
			return nil, err
		}
		for _, infra := range all {
			for _, address := range addressesOf(infra) {
				add(address, holder{kind.Name, infra.GetNamespace(), infra.GetName()})
			}
		}
	}
	return holders, nil
}

func addressesOf(infra infrav1.Machine) []string {
	all := slices.Clone(infra.SharedStatus().AssignedAddresses)
	for _, address := range infra.SharedStatus().Addresses {
		all = append(all, address.Address)
	}
	if claim := kinds.OwnClaim(infra); claim != nil {
		for _, address := range claim.Addresses {
			if prefix, err := netip.ParsePrefix(address.Address); err == nil {
				all = append(all, prefix.Addr().String())
			}
		}
	}
	return all
}

// apiServiceAddresses asks the cluster, whose range of Services need not be in the Cluster's spec.
func (r *Reconciler) apiServiceAddresses(ctx context.Context, cluster client.ObjectKey) ([]netip.Addr, error) {
	workload, err := r.Workloads.GetUncachedClient(ctx, cluster)
	if err != nil {
		return nil, err
	}
	var service corev1.Service
	switch err := workload.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "kubernetes"}, &service); {
	case apierrors.IsNotFound(err):
		return nil, errors.New("the workload cluster has no Service default/kubernetes, whose address no kubelet may have: Nodeyard approves or denies no request until the API server has created that Service again")
	case err != nil:
		return nil, err
	}
	var addresses []netip.Addr
	for _, ip := range service.Spec.ClusterIPs {
		addresses = append(addresses, parseAddress(ip))
	}
	return addresses, nil
}

// about completes the evidence for one Node.
func (s *snapshot) about(ctx context.Context, workload client.Reader, nodeName string) (evidence, error) {
	e := s.common
	for _, machine := range s.byNode[nodeName] {
		m, err := s.member(ctx, machine)
		if err != nil {
			return e, err
		}
		e.members = append(e.members, m)
	}
	node := &corev1.Node{}
	err := workload.Get(ctx, client.ObjectKey{Name: nodeName}, node)
	if err == nil {
		e.node = node
	}
	return e, client.IgnoreNotFound(err)
}

func (s *snapshot) member(ctx context.Context, machine *clusterv1.Machine) (member, error) {
	kind, ours := kinds.Find(s.Machines, machine.Spec.InfrastructureRef)
	if !ours {
		return member{machine: machine, foreign: true}, nil
	}
	infra := kind.New()
	switch err := s.Client.Get(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.InfrastructureRef.Name}, infra); {
	case apierrors.IsNotFound(err):
		return member{machine: machine}, nil
	case err != nil:
		return member{}, err
	}
	// A static machine stands for someone else's Node, and the status of a paused one is not kept current.
	static := infra.GetAnnotations()[infrav1.StaticMachineAnnotation]+machine.Annotations[infrav1.StaticMachineAnnotation] != "" && kinds.OwnClaim(infra) == nil
	return member{machine: machine, infra: infra, foreign: static || annotations.HasPaused(infra) || annotations.HasPaused(machine)}, nil
}
