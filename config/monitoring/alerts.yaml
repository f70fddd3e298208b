groups:
  - name: nodeyard
    rules:
      - alert: NodeyardAbsent
        expr: absent(nodeyard_build_info)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No manager of Nodeyard is being scraped. Run `nodeyard doctor`.

      - alert: NodeyardManagerDown
        expr: up{job=~".*nodeyard.*"} == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "The manager at {{ $labels.instance }} does not answer. See its Pod and its log."

      - alert: NodeyardManagerGone
        expr: >-
          max by (name) (max_over_time(leader_election_master_status{name=~"nodeyard.*"}[6h]))
          unless max by (name) (leader_election_master_status)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "No Pod is left of the manager with the Lease {{ $labels.name }}. See its Deployment."

      - alert: NodeyardNoLeader
        expr: max by (name) (leader_election_master_status{name=~"nodeyard.*"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No manager holds the Lease {{ $labels.name }}, so no machine is made, mended or deleted."

      - alert: NodeyardBackendUnavailable
        expr: sum by (backend, reason) (nodeyard_troubled_objects{reason=~"CredentialsInvalid|BackendUnreachable"}) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.backend }} cannot be used ({{ $labels.reason }}). Running machines are unharmed. Run `nodeyard doctor -A`."

      - alert: NodeyardMachineLost
        expr: sum by (backend, object_namespace, cluster_name, reason) (nodeyard_troubled_objects{reason=~"MachineLost|MachineNotFound|ClaimLost"}) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "A machine of {{ $labels.object_namespace }}/{{ $labels.cluster_name }} has lost its instance or its claim, and nothing has replaced it."

      - alert: NodeyardDeletionBlocked
        expr: sum by (kind, object_namespace, name) (nodeyard_blocked_deletions) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.object_namespace }}/{{ $labels.name }} cannot be deleted. Its condition Ready names the blocker."

      - alert: NodeyardNeedsAttention
        expr: >-
          sum by (backend, object_namespace, cluster_name, reason)
          (nodeyard_troubled_objects{reason!~"CredentialsInvalid|BackendUnreachable|MachineLost|MachineNotFound|ClaimLost|DeletionBlocked"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.reason }} in the cluster {{ $labels.cluster_name }}. Run `nodeyard doctor -n {{ $labels.object_namespace }}`."

      # Twice what a reload at Hivelocity, the slowest step, may take.
      - alert: NodeyardMachineStuck
        expr: max by (backend, step) (nodeyard_machine_step_age_seconds) > 2 * 3600
        labels: {severity: warning}
        annotations:
          summary: "A machine on {{ $labels.backend }} has been {{ $labels.step }} for over two hours. See `kubectl get nodeyard -A -o wide`."

      # Not 500 or 400, which are Proxmox's ordinary answers about a VM that is elsewhere or exists.
      - alert: NodeyardRequestsFailing
        expr: >-
          sum by (backend) (rate(nodeyard_backend_requests_total{code=~"none|429|50[234]|59."}[10m]))
          / sum by (backend) (rate(nodeyard_backend_requests_total[10m])) > 0.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over a fifth of the requests to {{ $labels.backend }} fail. Check the server and any proxy on the way."

      # At a tenth, the manager keeps the rest for its polls.
      - alert: NodeyardRateLimitLow
        expr: min by (backend) (nodeyard_backend_rate_limit_headroom_ratio{limit="server"}) < 0.2
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Under a fifth of the rate limit of {{ $labels.backend }} is left. Look for other clients at the manager's address."

      - alert: NodeyardPoolNotReady
        expr: sum by (object_namespace, reason) (nodeyard_pools{reason!~"Ready|Paused|DeletionBlocked"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "A pool in {{ $labels.object_namespace }} is not Ready ({{ $labels.reason }}). See `kubectl get remotemachinepools`."
