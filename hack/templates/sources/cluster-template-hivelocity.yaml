# A cluster on devices that you already rent from Hivelocity. It uses, and ERASES, those that have
# the tags caphv-use=allow and caphvlabel:deviceType=TYPE, for the two DEVICE_TYPE variables.
#
# Each device gets Hivelocity's own Ubuntu, and installs Kubernetes when it first boots.
#
# CONTROL_PLANE_ENDPOINT_HOST is a load balancer or DNS name of yours, since Hivelocity has none. Lead
# its port 6443 to all devices of the control plane's type; docs/backends/hivelocity/endpoint.md has an example.
#
# Hivelocity does not tell a device's size. For an autoscaler to scale the workers from zero, set
# HIVELOCITY_WORKER_CAPACITY to something like "cpu: 16, memory: 64Gi".
<% part "flavor" "controlPlane" hivelocity "workers" hivelocity "ubuntu" true "script" "hivelocity/install-kubernetes.sh" %>
