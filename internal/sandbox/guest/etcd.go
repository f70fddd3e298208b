package guest

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"strings"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	certutil "k8s.io/client-go/util/cert"

	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
)

// etcdURLAnnotation, on an etcd Pod, is how kubeadm finds the other members.
const etcdURLAnnotation = "kubeadm.kubernetes.io/etcd.advertise-client-urls"

// etcdFinder asks the cluster for the client URLs of its etcd members.
type etcdFinder func(context.Context, kubernetes.Interface) ([]string, error)

// startEtcd founds etcd or, as kubeadm and Talos do, joins it as a learner and is then promoted.
func (g *guest) startEtcd(ctx context.Context, founds bool, find etcdFinder) error {
	// A simulated machine does not outlive its host's page cache.
	const noSync = "--unsafe-no-fsync"
	if founds || g.disk.Done {
		g.controlPlane.StartEtcd(g.disk.EtcdMembers, noSync)
		return nil
	}
	if g.disk.EtcdMembers == "" {
		if err := persist(ctx, "joining etcd", g.withEtcd(find, g.addLearner)); err != nil {
			return err
		}
	}
	g.controlPlane.StartEtcd(g.disk.EtcdMembers, noSync)
	return persist(ctx, "promoting the etcd member", g.withEtcd(find, g.promote))
}

func etcdPods(ctx context.Context, admin kubernetes.Interface) ([]string, error) {
	pods, err := admin.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: "component=etcd,tier=control-plane"})
	if err != nil {
		return nil, err
	}
	var urls []string
	for _, pod := range pods.Items {
		urls = append(urls, pod.Annotations[etcdURLAnnotation])
	}
	return urls, nil
}

type etcdAction func(ctx context.Context, etcd *clientv3.Client, members []*etcdserverpb.Member) error

func (g *guest) addLearner(ctx context.Context, etcd *clientv3.Client, members []*etcdserverpb.Member) error {
	if !slices.ContainsFunc(members, g.isOwnMember) {
		added, err := etcd.MemberAddAsLearner(ctx, []string{g.controlPlane.PeerURL()})
		if err != nil {
			return err
		}
		members = added.Members
	}
	var entries []string
	for _, member := range members {
		name := member.Name
		if g.isOwnMember(member) {
			name = g.node.etcdName
		}
		entries = append(entries, name+"="+member.PeerURLs[0])
	}
	g.disk.EtcdMembers = strings.Join(entries, ",")
	return g.save()
}

func (g *guest) promote(ctx context.Context, etcd *clientv3.Client, members []*etcdserverpb.Member) error {
	own := slices.IndexFunc(members, g.isOwnMember)
	switch {
	case own < 0:
		return errors.New("the member has been removed")
	case !members[own].IsLearner:
		return nil
	default:
		_, err := etcd.MemberPromote(ctx, members[own].ID)
		return err
	}
}

func (g *guest) isOwnMember(member *etcdserverpb.Member) bool {
	return slices.Contains(member.PeerURLs, g.controlPlane.PeerURL())
}

func (g *guest) withEtcd(find etcdFinder, action etcdAction) func(context.Context) error {
	return func(ctx context.Context) error {
		etcd, err := g.connectToEtcd(ctx, find)
		if err != nil {
			return err
		}
		defer etcd.Close()
		list, err := etcd.MemberList(ctx)
		if err != nil {
			return err
		}
		return action(ctx, etcd, list.Members)
	}
}

func (g *guest) connectToEtcd(ctx context.Context, find etcdFinder) (*clientv3.Client, error) {
	admin, err := g.adminClient()
	if err != nil {
		return nil, err
	}
	endpoints, err := find(ctx, admin)
	if err != nil {
		return nil, err
	}
	ca, err := g.controlPlane.EtcdCA()
	if err != nil {
		return nil, err
	}
	pair, issueErr := ca.Issue(pki.Identity{Name: "kube-etcd-healthcheck-client"})
	certificate, pairErr := pair.TLS()
	roots, rootsErr := certutil.NewPoolFromBytes(ca.Cert)
	if err := errors.Join(issueErr, pairErr, rootsErr); err != nil {
		return nil, err
	}
	return clientv3.New(clientv3.Config{
		Context: ctx, Endpoints: endpoints, Logger: zap.NewNop(),
		TLS: &tls.Config{Certificates: []tls.Certificate{certificate}, RootCAs: roots, MinVersion: tls.VersionTLS12},
		DialOptions: []grpc.DialOption{grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) {
			return g.fleet.Network.Dial(ctx, "tcp", address)
		})},
	})
}
