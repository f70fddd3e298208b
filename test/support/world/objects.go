package world

import (
	"errors"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

const (
	// ManagerNamespace holds the manager's default credentials.
	ManagerNamespace = "nodeyard-system"
	// BootstrapData is every machine's. It is no valid UTF-8, since it must pass byte for byte.
	BootstrapData = "## template: jinja\n#cloud-config\ntoken: " + JoinToken + "\n\xff"
	// JoinToken is the secret in it.
	JoinToken = "top-secret-join-token"

	// TextBootstrapData takes its place on a back end that cannot carry such.
	TextBootstrapData = "## template: jinja\n#cloud-config\n" + textBootstrapEnd
	textBootstrapEnd  = "token: " + JoinToken + "\n"

	credentialsLabel = "credentials"
)

// Cluster is a Cluster with its infrastructure and credentials. Its methods do Cluster API's part.
type Cluster struct {
	world *World
	// Key names the Cluster, its infrastructure and its credentials Secret.
	Key client.ObjectKey
}

// NewCluster creates a cluster, as edit leaves it, and does not wait for it.
func (w *World) NewCluster(namespace, name string, edit ...func(infrav1.Cluster)) Cluster {
	w.T.Helper()
	c := Cluster{w, client.ObjectKey{Namespace: namespace, Name: name}}
	w.SetSecret(c.Key, w.target.Credentials(Server))
	infra, kind := w.target.NewCluster(name), "DockerCluster"
	if infra != nil {
		kind = w.target.Backend().Cluster.Name
	}
	w.Must(w.Kube.Create(w.ctx, &clusterv1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       clusterv1.ClusterSpec{InfrastructureRef: reference(kind, name)},
	}))
	if infra == nil {
		c.addControlPlaneSecrets()
		return c
	}
	c.own(infra, "Cluster", name)
	// No two clusters may have one endpoint.
	if *infra.Endpoint() == foreignEndpoint && c.Key.String() != "default/test" {
		infra.Endpoint().Host = name + "." + namespace + ".test"
	}
	for _, apply := range edit {
		apply(infra)
	}
	w.Must(w.Kube.Create(w.ctx, infra))
	return c
}

// ReadyCluster creates the cluster default/test, and waits for its infrastructure.
func (w *World) ReadyCluster(edit ...func(infrav1.Cluster)) Cluster {
	w.T.Helper()
	return w.NewCluster(metav1.NamespaceDefault, "test", edit...).AwaitProvisioned()
}

// AwaitProvisioned waits for the infrastructure, and then tells the Cluster of it.
func (c Cluster) AwaitProvisioned() Cluster {
	c.world.T.Helper()
	endpoint := foreignEndpoint
	if c.Infra() != nil {
		c.world.Await("the cluster's infrastructure", func() bool { return ptr.Deref(c.Infra().SharedStatus().Initialization.Provisioned, false) })
		endpoint = *c.Infra().Endpoint()
	}
	c.EditCluster(func(cluster *clusterv1.Cluster) {
		cluster.Spec.ControlPlaneEndpoint = clusterv1.APIEndpoint(endpoint)
		cluster.Status.Initialization.InfrastructureProvisioned = new(true)
	})
	return c
}

// Infra returns the infrastructure cluster, or nil if it is gone or another provider's.
func (c Cluster) Infra() infrav1.Cluster {
	c.world.T.Helper()
	if c.world.target.Backend().Cluster == nil {
		return nil
	}
	return get(c.world, c.Key, c.world.target.Backend().Cluster.New())
}

// EditCluster changes the Cluster.
func (c Cluster) EditCluster(edit func(*clusterv1.Cluster)) {
	c.world.T.Helper()
	Edit(c.world, &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: c.Key.Namespace, Name: c.Key.Name}}, edit)
}

// SetPaused pauses the Cluster, or lets it go on.
func (c Cluster) SetPaused(paused bool) {
	c.world.T.Helper()
	c.EditCluster(func(cluster *clusterv1.Cluster) { cluster.Spec.Paused = &paused })
}

// Delete deletes the infrastructure cluster, and waits until it is gone.
func (c Cluster) Delete() {
	c.world.T.Helper()
	if infra := c.Infra(); infra != nil {
		c.world.Must(c.world.Kube.Delete(c.world.ctx, infra))
	}
	c.world.Await("the infrastructure cluster to go", func() bool { return c.Infra() == nil })
}

func (c Cluster) own(object client.Object, ownerKind, name string) {
	object.SetNamespace(c.Key.Namespace)
	object.SetName(name)
	object.SetLabels(map[string]string{clusterv1.ClusterNameLabel: c.Key.Name})
	object.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: clusterv1.GroupVersion.String(), Kind: ownerKind, Name: name}})
}

func reference(kind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: kind, Name: name}
}

// Machine is a Machine with its infrastructure and bootstrap data.
type Machine struct {
	world *World
	Key   client.ObjectKey
}

// Machine names one of the cluster's machines.
func (c Cluster) Machine(name string) Machine {
	return Machine{c.world, client.ObjectKey{Namespace: c.Key.Namespace, Name: name}}
}

// NewMachine creates a machine, as edit leaves it. It is of the control plane if its name starts with "cp".
func (c Cluster) NewMachine(name string, edit ...func(infrav1.Machine)) Machine {
	c.world.T.Helper()
	return c.NewMachineWith(name, func(*clusterv1.Machine) {}, edit...)
}

// NewMachineWith is NewMachine with a Machine as editOwner leaves it.
func (c Cluster) NewMachineWith(name string, editOwner func(*clusterv1.Machine), edit ...func(infrav1.Machine)) Machine {
	w := c.world
	w.T.Helper()
	infra := w.target.NewMachine()
	c.own(infra, "Machine", name)
	if strings.HasPrefix(name, "cp") {
		infra.GetLabels()[clusterv1.MachineControlPlaneLabel] = ""
	}
	if c.world.target.Backend().Cluster == nil && !w.target.Traits().Builtin {
		SetCredentialsRef(infra, c.Key.Name)
	}
	for _, apply := range edit {
		apply(infra)
	}
	content := BootstrapData
	if w.target.Traits().Text {
		content = TextBootstrapData
	}
	data := metav1.ObjectMeta{Namespace: c.Key.Namespace, Name: name + "-bootstrap"}
	w.Must(w.Kube.Create(w.ctx, &corev1.Secret{ObjectMeta: data, Data: map[string][]byte{"value": []byte(content)}}))
	owner := &clusterv1.Machine{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.Key.Namespace, Name: name, Labels: infra.GetLabels()},
		Spec: clusterv1.MachineSpec{
			ClusterName: c.Key.Name, Version: "v1.34.3", InfrastructureRef: reference(w.target.Backend().Machine.Name, name), Bootstrap: clusterv1.Bootstrap{DataSecretName: &data.Name},
		},
	}
	editOwner(owner)
	w.Must(w.Kube.Create(w.ctx, owner))
	w.Must(w.Kube.Create(w.ctx, infra))
	return Machine{w, client.ObjectKeyFromObject(infra)}
}

// Infra returns the infrastructure machine, or nil if it is gone.
func (m Machine) Infra() infrav1.Machine {
	m.world.T.Helper()
	return get(m.world, m.Key, m.world.target.Backend().Machine.New())
}

// EditOwner changes the Machine.
func (m Machine) EditOwner(edit func(*clusterv1.Machine)) {
	m.world.T.Helper()
	Edit(m.world, &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: m.Key.Namespace, Name: m.Key.Name}}, edit)
}

// ID returns the claimed instance's, or "".
func (m Machine) ID() string {
	m.world.T.Helper()
	if claim := m.Infra().GetClaim(); claim != nil {
		return claim.ID
	}
	return ""
}

// Ready returns the Ready condition.
func (m Machine) Ready() metav1.Condition { return Condition(m.Infra(), infrav1.ReadyCondition) }

// AwaitReason waits until Ready has a reason, given by its shared name, and returns the message.
func (m Machine) AwaitReason(reason string) string {
	m.world.T.Helper()
	reason = m.Infra().KnownReason(reason)
	m.world.Await(m.Key.Name+" to be "+reason, func() bool { return m.Ready().Reason == reason })
	return m.Ready().Message
}

// AwaitRunning waits until the machine is Ready.
func (m Machine) AwaitRunning() Machine {
	m.world.T.Helper()
	m.AwaitReason(infrav1.ReadyReason)
	return m
}

// Delete asks for the infrastructure machine's deletion, and does not wait.
func (m Machine) Delete() Machine {
	m.world.T.Helper()
	m.world.Must(m.world.Kube.Delete(m.world.ctx, m.Infra()))
	return m
}

// DeleteOwner deletes the Machine and its bootstrap data, so that the name can be used again.
func (m Machine) DeleteOwner() {
	m.world.T.Helper()
	m.world.Must(errors.Join(
		m.world.Kube.Delete(m.world.ctx, &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: m.Key.Namespace, Name: m.Key.Name}}),
		m.world.Kube.Delete(m.world.ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: m.Key.Namespace, Name: m.Key.Name + "-bootstrap"}})))
}

// AwaitGone waits until the infrastructure machine is gone.
func (m Machine) AwaitGone() {
	m.world.T.Helper()
	m.world.Await(m.Key.Name+" to go", func() bool { return m.Infra() == nil })
}

// Condition returns a condition, or the zero one.
func Condition(object conditions.Getter, conditionType string) metav1.Condition {
	return ptr.Deref(conditions.Get(object, conditionType), metav1.Condition{})
}

// SetCredentialsRef sets the field that every kind has under that name.
func SetCredentialsRef(object infrav1.Object, secretName string) {
	reflect.ValueOf(object).Elem().FieldByName("Spec").FieldByName("CredentialsRef").Set(reflect.ValueOf(&infrav1.CredentialsReference{Name: secretName}))
}

// SetSecret creates or replaces a credentials Secret.
func (w *World) SetSecret(key client.ObjectKey, data map[string]string) {
	w.T.Helper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: map[string]string{credentialsLabel: ""}}}
	fill := func(s *corev1.Secret) {
		s.Data = map[string][]byte{}
		for name, value := range data {
			s.Data[name] = []byte(value)
		}
	}
	if w.Secret(key) != nil {
		Edit(w, secret, fill)
		return
	}
	fill(secret)
	w.Must(w.Kube.Create(w.ctx, secret))
}

// SetDefaultCredentials gives the manager some, with annotations.
func (w *World) SetDefaultCredentials(annotations map[string]string) client.ObjectKey {
	w.T.Helper()
	key := client.ObjectKey{Namespace: ManagerNamespace, Name: w.target.Backend().Name + "-credentials"}
	w.SetSecret(key, w.target.Credentials(Server))
	Edit(w, w.Secret(key), func(s *corev1.Secret) { s.Annotations = annotations })
	return key
}

// Secret returns a Secret, or nil.
func (w *World) Secret(key client.ObjectKey) *corev1.Secret {
	w.T.Helper()
	return get(w, key, &corev1.Secret{})
}

// Edit changes the stored object that has the given one's name.
func Edit[T client.Object](w *World, object T, edit func(T)) {
	w.T.Helper()
	w.Must(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if err := w.Kube.Get(w.ctx, client.ObjectKeyFromObject(object), object); err != nil {
			return err
		}
		edit(object)
		return w.Kube.Update(w.ctx, object)
	}))
}

// Annotate sets an annotation.
func (w *World) Annotate(object client.Object, key, value string) {
	w.T.Helper()
	Edit(w, object, func(o client.Object) {
		meta := metav1.ObjectMeta{Annotations: o.GetAnnotations()}
		metav1.SetMetaDataAnnotation(&meta, key, value)
		o.SetAnnotations(meta.Annotations)
	})
}

// WipeStatus empties the status of every infrastructure object, as a restore or a move does.
func (w *World) WipeStatus() {
	w.T.Helper()
	for _, object := range w.infraObjects() {
		reflect.ValueOf(object).Elem().FieldByName("Status").SetZero()
		w.Must(w.Kube.Status().Update(w.ctx, object))
	}
}

func get[T client.Object](w *World, key client.ObjectKey, object T) T {
	w.T.Helper()
	err := w.Kube.Get(w.ctx, key, object)
	if apierrors.IsNotFound(err) {
		var none T
		return none
	}
	w.Must(err)
	return object
}

func (w *World) infraObjects() []infrav1.Object {
	var objects []infrav1.Object
	if kind := w.target.Backend().Cluster; kind != nil {
		clusters, _ := kind.List(w.ctx, w.Kube)
		for _, cluster := range clusters {
			objects = append(objects, cluster)
		}
	}
	if kind := w.target.Backend().Image; kind != nil {
		images, _ := kind.List(w.ctx, w.Kube)
		for _, image := range images {
			objects = append(objects, image)
		}
	}
	machines, _ := w.target.Backend().Machine.List(w.ctx, w.Kube)
	for _, machine := range machines {
		objects = append(objects, machine)
	}
	return objects
}

// HeldAddresses names what reservations and IPAddressClaims hold.
func (w *World) HeldAddresses() []string {
	w.T.Helper()
	var (
		reservations infrav1.NodeyardReservationList
		claims       ipamv1.IPAddressClaimList
		names        []string
	)
	w.Must(errors.Join(w.Kube.List(w.ctx, &reservations), w.Kube.List(w.ctx, &claims)))
	for _, reservation := range reservations.Items {
		names = append(names, reservation.Spec.ID)
	}
	for _, claim := range claims.Items {
		names = append(names, claim.Name)
	}
	return names
}

// DeleteReservations leaves the claims without their reservations, as a move does.
func (w *World) DeleteReservations() {
	w.T.Helper()
	var reservations infrav1.NodeyardReservationList
	w.Must(w.Kube.List(w.ctx, &reservations))
	for _, reservation := range reservations.Items {
		w.Must(w.Kube.Delete(w.ctx, &reservation))
	}
}
