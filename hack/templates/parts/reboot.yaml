apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: RebootRemediationTemplate
metadata:
  name: <% .name %>
spec:
  template:
    spec:
      strategy:
        type: Reboot
        retryLimit: 1
        timeout: <% .backend.Reboot %>
