<%/* clusterctl may get this as one value, in which there can be no braces, and append the limit. */%>
checks:
  nodeStartupTimeoutSeconds: <% .backend.Startup %>
  unhealthyNodeConditions:
    - type: Ready
      status: Unknown
      timeoutSeconds: <% .backend.Unreachable %>
    - type: Ready
      status: "False"
      timeoutSeconds: 1800
  unhealthyMachineConditions:
    - type: InfrastructureReady
      status: "False"
      timeoutSeconds: <% .backend.Infrastructure %>
remediation:
  templateRef:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: RebootRemediationTemplate
    name: <% .name %>
  triggerIf:
    unhealthyLessThanOrEqualTo: <% .maxUnhealthy %>
