# Hollow workers to add to the existing Cluster CLUSTER_NAME, on any provider, in its namespace. The
# Secret CLUSTER_NAME-ca must hold the key of the cluster's CA, as it does under kubeadm.
# KUBEMARK_RUNTIME is Pod, for the real kubemark, or InProcess, which needs no image.
<% part "machine-deployment" "backend" kubemark "group" "kubemark" %>
---
<% part "machine-template" "backend" kubemark "group" "kubemark" %>
---
# An unhealthy machine is rebooted once, and then replaced. docs/guides/health-checks.md explains the times.
<% part "health-check" "backend" kubemark "group" "kubemark" %>
