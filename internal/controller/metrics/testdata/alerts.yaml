# For `promtool test rules`. Each alert is quiet at one time, and fires at a later one.
rule_files: [../../../../config/monitoring/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: the last manager goes
    interval: 1m
    input_series:
      - {series: 'nodeyard_build_info{version="v0.1.0"}', values: 1x10 stale}
    alert_rule_test:
      - {alertname: NodeyardAbsent, eval_time: 20m}
      - alertname: NodeyardAbsent
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Prometheus is not scraping any Nodeyard manager. Run `nodeyard doctor` to check that a manager is running."

  - name: one of two managers stops answering, and so does another program
    interval: 1m
    input_series:
      - {series: 'up{job="nodeyard-system/nodeyard",instance="a"}', values: 1x30}
      - {series: 'up{job="nodeyard-system/nodeyard",instance="b"}', values: 1x4 0x25}
      - {series: 'up{job="other",instance="c"}', values: 0x30}
    alert_rule_test:
      - {alertname: NodeyardManagerDown, eval_time: 14m}
      - alertname: NodeyardManagerDown
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, job: nodeyard-system/nodeyard, instance: b}
            exp_annotations:
              summary: "The Nodeyard manager at b does not answer scrapes. Check its Pod and its log."

  - name: one back end's manager goes, and another's Pod is replaced
    interval: 1m
    input_series:
      - {series: 'leader_election_master_status{name="nodeyard-maas-manager",instance="a"}', values: 1x10 stale}
      - {series: 'leader_election_master_status{name="nodeyard-proxmox-manager",instance="b"}', values: 1x10 stale}
      - {series: 'leader_election_master_status{name="nodeyard-proxmox-manager",instance="c"}', values: _x12 1x20}
    alert_rule_test:
      - {alertname: NodeyardManagerGone, eval_time: 20m}
      - alertname: NodeyardManagerGone
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: critical, name: nodeyard-maas-manager}
            exp_annotations:
              summary: "The Nodeyard manager that uses the Lease nodeyard-maas-manager has no running Pod. Check its Deployment."

  - name: a standby is no alarm until the leader gives up
    interval: 1m
    input_series:
      - {series: 'leader_election_master_status{name="nodeyard-manager",instance="a"}', values: 1x9 0x20}
      - {series: 'leader_election_master_status{name="nodeyard-manager",instance="b"}', values: 0x30}
    alert_rule_test:
      - {alertname: NodeyardNoLeader, eval_time: 14m}
      - alertname: NodeyardNoLeader
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, name: nodeyard-manager}
            exp_annotations:
              summary: "No Nodeyard manager holds the Lease nodeyard-manager, so machines are not being created, remediated or deleted. Check the managers' logs."

  - name: one outage under two clusters is one alert
    interval: 1m
    input_series:
      - {series: 'nodeyard_troubled_objects{backend="maas",object_namespace="team",cluster_name="a",reason="BackendUnreachable"}', values: 3x20}
      - {series: 'nodeyard_troubled_objects{backend="maas",object_namespace="team",cluster_name="b",reason="BackendUnreachable"}', values: 5x20}
      - {series: 'nodeyard_troubled_objects{backend="maas",object_namespace="team",cluster_name="a",reason="NoCapacity"}', values: 1x20}
    alert_rule_test:
      - {alertname: NodeyardBackendUnavailable, eval_time: 9m}
      - alertname: NodeyardBackendUnavailable
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, backend: maas, reason: BackendUnreachable}
            exp_annotations:
              summary: "Nodeyard cannot use the back end maas (BackendUnreachable). Running machines are not affected. Run `nodeyard doctor -A`."

  - name: a health check replaces one lost machine, and not the other
    interval: 1m
    input_series:
      - {series: 'nodeyard_troubled_objects{backend="maas",object_namespace="team",cluster_name="a",reason="MachineLost"}', values: 1x20}
      - {series: 'nodeyard_troubled_objects{backend="maas",object_namespace="team",cluster_name="b",reason="MachineLost"}', values: 1x5 stale}
    alert_rule_test:
      - {alertname: NodeyardMachineLost, eval_time: 14m}
      - alertname: NodeyardMachineLost
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, backend: maas, object_namespace: team, cluster_name: a, reason: MachineLost}
            exp_annotations:
              summary: "A machine in the cluster team/a has lost its instance or its claim, and has not been replaced. Run `nodeyard doctor -n team`."

  - name: a deletion stays blocked
    interval: 1m
    input_series:
      - {series: 'nodeyard_blocked_deletions{backend="maas",kind="MaasMachine",object_namespace="team",name="w"}', values: 1x40}
    alert_rule_test:
      - {alertname: NodeyardDeletionBlocked, eval_time: 29m}
      - alertname: NodeyardDeletionBlocked
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, kind: MaasMachine, object_namespace: team, name: w}
            exp_annotations:
              summary: "The deletion of MaasMachine team/w is blocked. The message of its Ready condition says why."

  - name: what has an alert of its own is not told twice
    interval: 1m
    input_series:
      - {series: 'nodeyard_troubled_objects{backend="maas",object_namespace="team",cluster_name="a",reason="NoCapacity"}', values: 2x40}
      - {series: 'nodeyard_troubled_objects{backend="maas",object_namespace="team",cluster_name="a",reason="DeletionBlocked"}', values: 1x40}
      - {series: 'nodeyard_troubled_objects{backend="maas",object_namespace="team",cluster_name="a",reason="CredentialsInvalid"}', values: 1x40}
    alert_rule_test:
      - {alertname: NodeyardNeedsAttention, eval_time: 29m}
      - alertname: NodeyardNeedsAttention
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, backend: maas, object_namespace: team, cluster_name: a, reason: NoCapacity}
            exp_annotations:
              summary: "The cluster a or one of its machines reports NoCapacity. Run `nodeyard doctor -n team`."

  - name: a machine stays in one step
    interval: 1m
    input_series:
      - {series: 'nodeyard_machine_step_age_seconds{backend="maas",step="provisioning"}', values: 0+60x130}
      - {series: 'nodeyard_machine_step_age_seconds{backend="maas",step="joining"}', values: 300x130}
    alert_rule_test:
      - {alertname: NodeyardMachineStuck, eval_time: 119m}
      - alertname: NodeyardMachineStuck
        eval_time: 122m
        exp_alerts:
          - exp_labels: {severity: warning, backend: maas, step: provisioning}
            exp_annotations:
              summary: "A machine on maas has been provisioning for more than two hours. Run `kubectl get nodeyard -A -o wide` to find it."

  - name: a proxy fails, while Proxmox only says 500
    interval: 1m
    input_series:
      - {series: 'nodeyard_backend_requests_total{backend="maas",method="GET",code="200"}', values: 0+6x40}
      - {series: 'nodeyard_backend_requests_total{backend="maas",method="GET",code="502"}', values: 0+4x40}
      - {series: 'nodeyard_backend_requests_total{backend="proxmox",method="GET",code="200"}', values: 0+5x40}
      - {series: 'nodeyard_backend_requests_total{backend="proxmox",method="GET",code="500"}', values: 0+5x40}
    alert_rule_test:
      - {alertname: NodeyardRequestsFailing, eval_time: 14m}
      - alertname: NodeyardRequestsFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, backend: maas}
            exp_annotations:
              summary: "More than 20% of Nodeyard's requests to maas are failing. Check the server, and any proxy in front of it."

  - name: the server's limit runs low, and the manager's own is no alarm
    interval: 1m
    input_series:
      - {series: 'nodeyard_backend_rate_limit_headroom_ratio{backend="hivelocity",limit="server"}', values: 0.5x9 0.15x10}
      - {series: 'nodeyard_backend_rate_limit_headroom_ratio{backend="hivelocity",limit="manager"}', values: 0x20}
    alert_rule_test:
      - {alertname: NodeyardRateLimitLow, eval_time: 14m}
      - alertname: NodeyardRateLimitLow
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, backend: hivelocity}
            exp_annotations:
              summary: "Less than 20% of the rate limit of hivelocity is left. Look for other clients that share the manager's IP address."

  - name: one pool of three is in trouble
    interval: 1m
    input_series:
      - {series: 'nodeyard_pools{object_namespace="team",reason="Ready"}', values: 1x70}
      - {series: 'nodeyard_pools{object_namespace="team",reason="Paused"}', values: 1x70}
      - {series: 'nodeyard_pools{object_namespace="team",reason="ClusterUnreachable"}', values: 1x70}
    alert_rule_test:
      - {alertname: NodeyardPoolNotReady, eval_time: 59m}
      - alertname: NodeyardPoolNotReady
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: warning, object_namespace: team, reason: ClusterUnreachable}
            exp_annotations:
              summary: "A RemoteMachinePool is not Ready (ClusterUnreachable). Run `kubectl get remotemachinepools -n team -o wide` to see why."

  - name: three hosts go down, of which one is evacuated and one still has machines
    interval: 1m
    input_series:
      - {series: 'nodeyard_host_up{backend="proxmox",server="https://a",host="pve1"}', values: 1x10}
      - {series: 'nodeyard_host_up{backend="proxmox",server="https://a",host="pve2"}', values: 1x1 0x9}
      - {series: 'nodeyard_host_up{backend="proxmox",server="https://a",host="pve3"}', values: 1x1 0x9}
      - {series: 'nodeyard_host_up{backend="proxmox",server="https://b",host="pve2"}', values: 1x1 0x9}
      - {series: 'nodeyard_host_maintenance{backend="proxmox",server="https://a",host="pve2",mode="Evacuate"}', values: 1x10}
      - {series: 'nodeyard_host_maintenance{backend="proxmox",server="https://a",host="pve3",mode="Evacuate"}', values: 1x10}
      - {series: 'nodeyard_host_machines{backend="proxmox",server="https://a",host="pve2"}', values: 0x10}
      - {series: 'nodeyard_host_machines{backend="proxmox",server="https://a",host="pve3"}', values: 2x10}
      - {series: 'nodeyard_host_machines{backend="proxmox",server="https://b",host="pve2"}', values: 0x10}
    alert_rule_test:
      - {alertname: NodeyardHostDown, eval_time: 6m}
      - alertname: NodeyardHostDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, backend: proxmox, server: "https://a", host: pve3}
            exp_annotations:
              summary: "The host pve3 of https://a is down. Run `nodeyard status -A` to see its machines."
          - exp_labels: {severity: critical, backend: proxmox, server: "https://b", host: pve2}
            exp_annotations:
              summary: "The host pve2 of https://b is down. Run `nodeyard status -A` to see its machines."

  - name: one of two managers finds no room for a cluster, and another cluster has one member
    interval: 1m
    input_series:
      - {series: 'nodeyard_cluster_survives_host_loss{object_namespace="team",cluster_name="prod",check="quorum"}', values: 1x125}
      - {series: 'nodeyard_cluster_survives_host_loss{object_namespace="team",cluster_name="prod",check="room",instance="a"}', values: 1x125}
      - {series: 'nodeyard_cluster_survives_host_loss{object_namespace="team",cluster_name="prod",check="room",instance="b"}', values: 0x125}
      - {series: 'nodeyard_cluster_control_plane_members{object_namespace="team",cluster_name="prod"}', values: 3x125}
      - {series: 'nodeyard_cluster_has_upgrade_room{object_namespace="team",cluster_name="prod"}', values: 0x125}
      - {series: 'nodeyard_cluster_survives_host_loss{object_namespace="team",cluster_name="dev",check="quorum"}', values: 0x125}
      - {series: 'nodeyard_cluster_control_plane_members{object_namespace="team",cluster_name="dev"}', values: 1x125}
      - {series: 'nodeyard_cluster_has_upgrade_room{object_namespace="team",cluster_name="dev"}', values: 1x125}
    alert_rule_test:
      - {alertname: NodeyardClusterCannotLoseHost, eval_time: 59m}
      - alertname: NodeyardClusterCannotLoseHost
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: warning, object_namespace: team, cluster_name: prod, check: room}
            exp_annotations:
              summary: "The cluster prod would lack room after the loss of one host. Run `nodeyard status -n team prod`."
      - {alertname: NodeyardNoRoomForUpgrade, eval_time: 119m}
      - alertname: NodeyardNoRoomForUpgrade
        eval_time: 121m
        exp_alerts:
          - exp_labels: {severity: warning, object_namespace: team, cluster_name: prod}
            exp_annotations:
              summary: "An upgrade of the cluster prod would get stuck. Run `nodeyard status -n team prod`."

  - name: a local and a shared storage fill up, and so does a range
    interval: 1m
    input_series:
      - {series: 'nodeyard_storage_bytes{server="https://a",host="pve1",storage="local-lvm"}', values: 100x65}
      - {series: 'nodeyard_storage_used_bytes{server="https://a",host="pve1",storage="local-lvm"}', values: 95x65}
      - {series: 'nodeyard_storage_bytes{server="https://a",host="pve2",storage="local-lvm"}', values: 100x65}
      - {series: 'nodeyard_storage_used_bytes{server="https://a",host="pve2",storage="local-lvm"}', values: 89x65}
      - {series: 'nodeyard_storage_bytes{server="https://a",storage="ceph"}', values: 100x65}
      - {series: 'nodeyard_storage_used_bytes{server="https://a",storage="ceph"}', values: 90x65}
      - {series: 'nodeyard_addresses{range="192.0.2.0/25"}', values: 100x65}
      - {series: 'nodeyard_free_addresses{range="192.0.2.0/25"}', values: 9x65}
      - {series: 'nodeyard_addresses{range="192.0.2.128/25"}', values: 100x65}
      - {series: 'nodeyard_free_addresses{range="192.0.2.128/25"}', values: 10x65}
    alert_rule_test:
      - {alertname: NodeyardStorageNearlyFull, eval_time: 29m}
      - alertname: NodeyardStorageNearlyFull
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, server: "https://a", host: pve1, storage: local-lvm}
            exp_annotations:
              summary: "The storage local-lvm of pve1 is 95% full. VMs stop when it fills up."
          - exp_labels: {severity: warning, server: "https://a", storage: ceph}
            exp_annotations:
              summary: "The storage ceph of https://a is 90% full. VMs stop when it fills up."
      - {alertname: NodeyardAddressesLow, eval_time: 59m}
      - alertname: NodeyardAddressesLow
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: warning, range: 192.0.2.0/25}
            exp_annotations:
              summary: "Less than 10% of the addresses in 192.0.2.0/25 are free. Extend the range, or run `nodeyard orphans -A`."
