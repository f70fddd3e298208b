// Package planrig plans pools against a cluster that is only a value, for tests of planning.
package planrig

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/internal/pool/aws"
	"github.com/nodeyard/nodeyard/internal/pool/azure"
	"github.com/nodeyard/nodeyard/internal/pool/gcp"
	"github.com/nodeyard/nodeyard/internal/pool/offline"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
)

// Rig is a cluster and its cloud.
type Rig struct {
	*testing.T
	Infrastructure configv1.InfrastructureStatus
	Deployment     pool.Deployment
	// Objects are all that the cluster holds, the oldest first.
	Objects                 []pool.Object
	NoAutoscalers, NoLeases error

	// Answer is the cloud's, unless CloudError is set. Asked counts the questions.
	Answer     poolv1.CloudAnswer
	CloudError error
	Asked      int
}

// New returns a cluster with one master.
func New(t *testing.T, platform configv1.PlatformType, id, region string) *Rig {
	t.Helper()
	r := &Rig{T: t, Infrastructure: configv1.InfrastructureStatus{InfrastructureName: id, PlatformStatus: &configv1.PlatformStatus{Type: platform}}}
	spec := map[configv1.PlatformType]string{
		configv1.AWSPlatformType:   "{kind: AWSMachineProviderConfig, ami: {id: ami-master}, iamInstanceProfile: {id: masters}, loadBalancers: [{name: api, type: network}], placement: {region: %q}}",
		configv1.AzurePlatformType: "{kind: AzureMachineProviderSpec, image: {resourceID: /master}, managedIdentity: masters, internalLoadBalancer: api, location: %q}",
		configv1.GCPPlatformType:   "{kind: GCPMachineProviderSpec, disks: [{boot: true, image: master}], serviceAccounts: [{email: masters}], projectID: project, region: %q}",
	}[platform]
	r.Add(&machinev1.Machine{
		ObjectMeta: metav1.ObjectMeta{Name: id + "-master-0", Labels: map[string]string{pool.RoleLabel: pool.MasterName}},
		Spec:       machinev1.MachineSpec{ProviderSpec: r.providerSpec(fmt.Sprintf(spec, region))},
	})
	return r
}

// Must ends the test at an error.
func (r *Rig) Must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *Rig) providerSpec(text string) machinev1.ProviderSpec {
	r.Helper()
	raw, err := yaml.YAMLToJSON([]byte(text))
	r.Must(err)
	return machinev1.ProviderSpec{Value: &runtime.RawExtension{Raw: raw}}
}

// Add stores an object as an API server would, by way of JSON.
func (r *Rig) Add(object pool.Object) {
	r.Helper()
	r.Objects = append(r.Objects, r.stored(object))
}

func (r *Rig) stored(object pool.Object) pool.Object {
	r.Helper()
	text, err := json.Marshal(object)
	r.Must(err)
	decoded, err := pool.Scheme.New(pool.KindOf(object))
	r.Must(err)
	r.Must(json.Unmarshal(text, decoded))
	return decoded.(pool.Object) //nolint:forcetypeassert // It has the type of object.
}

// AddSet adds somebody's set of workers, whose provider spec is given in YAML.
func (r *Rig) AddSet(name string, replicas int32, spec string) *machinev1.MachineSet {
	r.Helper()
	set := &machinev1.MachineSet{ObjectMeta: metav1.ObjectMeta{Namespace: pool.Namespace, Name: name, Labels: map[string]string{pool.ClusterLabel: r.Infrastructure.InfrastructureName}}}
	set.Spec.Replicas, set.Spec.Selector.MatchLabels = &replicas, map[string]string{pool.SetLabel: name}
	set.Spec.Template.Labels = map[string]string{pool.SetLabel: name, pool.RoleLabel: pool.WorkerName}
	set.Spec.Template.Spec.ProviderSpec = r.providerSpec(spec)
	r.Add(set)
	return r.Set(name)
}

// All returns the stored objects of one type, which the caller may edit.
func All[T pool.Object](r *Rig) []T {
	var all []T
	for _, object := range r.Objects {
		if typed, ok := object.(T); ok {
			all = append(all, typed)
		}
	}
	return all
}

// Set returns a stored set, which the caller may edit.
func (r *Rig) Set(name string) *machinev1.MachineSet {
	r.Helper()
	for _, set := range All[*machinev1.MachineSet](r) {
		if set.Name == name {
			return set
		}
	}
	r.Fatalf("there is no MachineSet %s", name)
	return nil
}

// Remove deletes a stored object.
func (r *Rig) Remove(object pool.Object) {
	r.Objects = slices.DeleteFunc(r.Objects, func(other pool.Object) bool { return same(other, object) })
}

func same(a, b pool.Object) bool {
	return a.GetName() == b.GetName() && pool.KindOf(a) == pool.KindOf(b)
}

// Pool returns an admitted pool in the namespace hub. The spec is YAML in flow style, without braces.
func (r *Rig) Pool(name, spec string) *poolv1.RemoteMachinePool {
	r.Helper()
	admitted, err := offline.ReadPool(r.Context(), manifest.File{Name: name, Content: fmt.Appendf(nil,
		"{apiVersion: nodeyard.io/v1beta1, kind: RemoteMachinePool, metadata: {name: %q}, spec: {clusterDeploymentRef: {name: c}, name: %[1]q, %s}}", name, spec)}, "hub")
	r.Must(err)
	return admitted
}

// Site returns a pool with a copy of the cluster.
func (r *Rig) Site(p *poolv1.RemoteMachinePool) *pool.Site {
	cluster := &pool.Cluster{Infrastructure: r.Infrastructure, NoAutoscalers: r.NoAutoscalers, NoLeases: r.NoLeases}
	for _, object := range r.Objects {
		cluster.Add(object.DeepCopyObject())
	}
	return &pool.Site{Pool: p, Cluster: cluster, Deployment: r.Deployment}
}

// Plan changes nothing.
func (r *Rig) Plan(p *poolv1.RemoteMachinePool) *pool.Plan {
	site := r.Site(p)
	if p.DeletionTimestamp != nil {
		return pool.Deletion(site)
	}
	_, actuator, problem := pool.Choose(site, []pool.Cloud{aws.Cloud, azure.Cloud, gcp.Cloud})
	if problem != nil {
		return pool.Impossible(site, problem)
	}
	return pool.New(pool.Input{Site: site, Actuator: actuator, Ask: func(pool.Question) (*poolv1.CloudAnswer, error) {
		r.Asked++
		return r.Answer.DeepCopy(), r.CloudError
	}})
}

// Apply makes one change, and fails the test if an API server would refuse it.
func (r *Rig) Apply(change *pool.Change) {
	r.Helper()
	i := slices.IndexFunc(r.Objects, func(object pool.Object) bool { return same(object, change.Object()) })
	switch verb := change.Verb(); {
	case (i < 0) != (verb == pool.Create):
		r.Fatalf("cannot %s", change)
	case verb == pool.Create:
		r.Add(change.After)
	case verb == pool.Delete:
		r.Remove(change.Before)
	default:
		r.Objects[i] = r.stored(change.After)
	}
	change.Done = true
}

// Sync carries out one plan, and checks that it leaves nothing to do.
func (r *Rig) Sync(p *poolv1.RemoteMachinePool) *pool.Plan {
	r.Helper()
	plan := r.Plan(p)
	plan.Record(&p.Status)
	for _, change := range plan.Changes {
		r.Apply(change)
	}
	plan.Report(&p.Status)
	if p.DeletionTimestamp == nil {
		asked := r.Asked
		if again := r.Plan(p); len(again.Changes) > 0 {
			r.Errorf("after %v there is still %v to do", plan.Changes, again.Changes)
		}
		r.Asked = asked
	}
	return plan
}

// Want syncs, and checks the changes and that nothing stood in the way. The cluster's ID is left out of names.
func (r *Rig) Want(p *poolv1.RemoteMachinePool, changes ...string) {
	r.Helper()
	r.WantHeld(p, "", "", changes...)
}

// WantHeld is the same for a pool whose first obstacle has a reason, and whose obstacles have a text.
func (r *Rig) WantHeld(p *poolv1.RemoteMachinePool, reason, says string, changes ...string) {
	r.Helper()
	plan := r.Sync(p)
	obstacle := cmp.Or(pool.Join(plan.Obstacles), &pool.Problem{})
	if obstacle.Reason != reason || !strings.Contains(obstacle.Message, says) {
		r.Errorf("the obstacle is %+v, want %s with %q", *obstacle, reason, says)
	}
	var got []string
	for _, change := range plan.Changes {
		got = append(got, strings.ReplaceAll(change.Subject(), r.Infrastructure.InfrastructureName+"-", ""))
	}
	if !slices.Equal(got, changes) {
		r.Errorf("the changes are %q, want %q", got, changes)
	}
}
