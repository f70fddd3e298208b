package manager

// The manager's ClusterRole is generated from these markers.

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=hivelocityclusters;hivelocitymachines;kubemarkmachines;maasclusters;maasmachines;proxmoxclusters;proxmoxmachines,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=hivelocityclusters/status;hivelocitymachines/status;kubemarkmachines/status;maasclusters/status;maasmachines/status;proxmoxclusters/status;proxmoxmachines/status,verbs=update
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters;machines,verbs=get;list;watch

// A cluster without an endpoint finds the device for one through its control plane's template, and an evacuation
// reads the control plane's size.
// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=*,verbs=get

// Templates tell autoscalers of their Nodes.
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=hivelocitymachinetemplates;kubemarkmachinetemplates;maasmachinetemplates;proxmoxmachinetemplates,verbs=get;list;watch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=hivelocitymachinetemplates/status;kubemarkmachinetemplates/status;maasmachinetemplates/status;proxmoxmachinetemplates/status,verbs=update

// Images hold claims on their copies.
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=proxmoximages,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=proxmoximages/status,verbs=update

// A remediation hands a Machine back through its status, and removes its remediate-machine annotation.
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=hivelocityremediations;rebootremediations,verbs=get;list;watch;patch;delete
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=hivelocityremediations/status;rebootremediations/status,verbs=update
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines;machines/status,verbs=patch

// It rests while its health check does.
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinehealthchecks,verbs=get;list;watch

// An evacuation has Cluster API replace the Machines that cannot migrate.
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=hostmaintenances,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=hostmaintenances/status,verbs=update
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=delete
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinedeployments;machinesets,verbs=get

// A host that waits for its group's next machine is held by a KeptHost.
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=kepthosts,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=kepthosts/status,verbs=update

// Devices and static addresses are held by reservations or by IPAM providers.
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=nodeyardreservations,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=ipam.cluster.x-k8s.io,resources=ipaddressclaims,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=ipam.cluster.x-k8s.io,resources=ipaddresses,verbs=get;list;watch

// Secrets hold credentials, bootstrap data and kubeconfigs. Credentials get a finalizer and a label,
// and are copied if they are deleted too soon.
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// A hollow node in the management cluster is a Secret and a Pod. These rights are a role of their
// own, so that an installation without Kubemark can leave it out.
// +kubebuilder:rbac:groups="",resources=secrets,verbs=create;update;delete,roleName=nodeyard-kubemark
// +kubebuilder:rbac:groups="",resources=pods,verbs=get;list;create;delete,roleName=nodeyard-kubemark

// Pools have a role of their own, which is all that a hub without Cluster API needs beside diagnostics.
// +kubebuilder:rbac:groups=nodeyard.io,resources=remotemachinepools,verbs=get;list;watch;patch,roleName=nodeyard-pools
// +kubebuilder:rbac:groups=nodeyard.io,resources=remotemachinepools/status,verbs=update,roleName=nodeyard-pools
// +kubebuilder:rbac:groups=hive.openshift.io,resources=clusterdeployments,verbs=get;list;watch,roleName=nodeyard-pools
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;patch;delete,roleName=nodeyard-pools
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch,roleName=nodeyard-pools

// The diagnostics endpoint authenticates and authorizes its callers.
// +kubebuilder:rbac:groups=authentication.k8s.io,resources=tokenreviews,verbs=create
// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create
