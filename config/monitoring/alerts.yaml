groups:
  - name: nodeyard
    rules:
      - alert: NodeyardAbsent
        expr: absent(nodeyard_build_info)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Prometheus is not scraping any Nodeyard manager. Run `nodeyard doctor` to check that a manager is running."

      - alert: NodeyardManagerDown
        expr: up{job=~".*nodeyard.*"} == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "The Nodeyard manager at {{ $labels.instance }} does not answer scrapes. Check its Pod and its log."

      - alert: NodeyardManagerGone
        expr: >-
          max by (name) (max_over_time(leader_election_master_status{name=~"nodeyard.*"}[6h]))
          unless max by (name) (leader_election_master_status)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "The Nodeyard manager that uses the Lease {{ $labels.name }} has no running Pod. Check its Deployment."

      - alert: NodeyardNoLeader
        expr: max by (name) (leader_election_master_status{name=~"nodeyard.*"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No Nodeyard manager holds the Lease {{ $labels.name }}, so machines are not being created, remediated or deleted. Check the managers' logs."

      - alert: NodeyardBackendUnavailable
        expr: sum by (backend, reason) (nodeyard_troubled_objects{reason=~"CredentialsInvalid|BackendUnreachable"}) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Nodeyard cannot use the back end {{ $labels.backend }} ({{ $labels.reason }}). Running machines are not affected. Run `nodeyard doctor -A`."

      - alert: NodeyardMachineLost
        expr: sum by (backend, object_namespace, cluster_name, reason) (nodeyard_troubled_objects{reason=~"MachineLost|MachineNotFound|ClaimLost"}) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "A machine in the cluster {{ $labels.object_namespace }}/{{ $labels.cluster_name }} has lost its instance or its claim, and has not been replaced. Run `nodeyard doctor -n {{ $labels.object_namespace }}`."

      - alert: NodeyardDeletionBlocked
        expr: sum by (kind, object_namespace, name) (nodeyard_blocked_deletions) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The deletion of {{ $labels.kind }} {{ $labels.object_namespace }}/{{ $labels.name }} is blocked. The message of its Ready condition says why."

      - alert: NodeyardNeedsAttention
        expr: >-
          sum by (backend, object_namespace, cluster_name, reason)
          (nodeyard_troubled_objects{reason!~"CredentialsInvalid|BackendUnreachable|MachineLost|MachineNotFound|ClaimLost|DeletionBlocked"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The cluster {{ $labels.cluster_name }} or one of its machines reports {{ $labels.reason }}. Run `nodeyard doctor -n {{ $labels.object_namespace }}`."

      # Twice what a reload at Hivelocity, the slowest step, may take.
      - alert: NodeyardMachineStuck
        expr: max by (backend, step) (nodeyard_machine_step_age_seconds) > 2 * 3600
        labels: {severity: warning}
        annotations:
          summary: "A machine on {{ $labels.backend }} has been {{ $labels.step }} for more than two hours. Run `kubectl get nodeyard -A -o wide` to find it."

      # Not 500 or 400, which are Proxmox's ordinary answers about a VM that is elsewhere or exists.
      - alert: NodeyardRequestsFailing
        expr: >-
          sum by (backend) (rate(nodeyard_backend_requests_total{code=~"none|429|50[234]|59."}[10m]))
          / sum by (backend) (rate(nodeyard_backend_requests_total[10m])) > 0.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "More than 20% of Nodeyard's requests to {{ $labels.backend }} are failing. Check the server, and any proxy in front of it."

      # At a tenth, the manager keeps the rest for its polls.
      - alert: NodeyardRateLimitLow
        expr: min by (backend) (nodeyard_backend_rate_limit_headroom_ratio{limit="server"}) < 0.2
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Less than 20% of the rate limit of {{ $labels.backend }} is left. Look for other clients that share the manager's IP address."

      - alert: NodeyardPoolNotReady
        expr: sum by (object_namespace, reason) (nodeyard_pools{reason!~"Ready|Paused|DeletionBlocked"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "A RemoteMachinePool is not Ready ({{ $labels.reason }}). Run `kubectl get remotemachinepools -n {{ $labels.object_namespace }} -o wide` to see why."

      - alert: NodeyardHostDown
        expr: >-
          max by (backend, server, host) (nodeyard_host_up) == 0
          unless on (backend, server, host) (nodeyard_host_maintenance and on (backend, server, host) nodeyard_host_machines == 0)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The host {{ $labels.host }} of {{ $labels.server }} is down. Run `nodeyard status -A` to see its machines."

      # A control plane of one is a choice.
      - alert: NodeyardClusterCannotLoseHost
        expr: >-
          min by (object_namespace, cluster_name, check) (nodeyard_cluster_survives_host_loss) == 0
          unless on (object_namespace, cluster_name) nodeyard_cluster_control_plane_members == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The cluster {{ $labels.cluster_name }} would lack {{ $labels.check }} after the loss of one host. Run `nodeyard status -n {{ $labels.object_namespace }} {{ $labels.cluster_name }}`."

      - alert: NodeyardNoRoomForUpgrade
        expr: min by (object_namespace, cluster_name) (nodeyard_cluster_has_upgrade_room) == 0
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "An upgrade of the cluster {{ $labels.cluster_name }} would get stuck. Run `nodeyard status -n {{ $labels.object_namespace }} {{ $labels.cluster_name }}`."

      - alert: NodeyardStorageNearlyFull
        expr: max by (server, host, storage) (nodeyard_storage_used_bytes / nodeyard_storage_bytes) >= 0.9
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The storage {{ $labels.storage }} of {{ or $labels.host $labels.server }} is {{ $value | humanizePercentage }} full. VMs stop when it fills up."

      - alert: NodeyardAddressesLow
        expr: min by (range) (nodeyard_free_addresses / nodeyard_addresses) < 0.1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Less than 10% of the addresses in {{ $labels.range }} are free. Extend the range, or run `nodeyard orphans -A`."
