# Every member tries until the cluster has a CNI plugin, so neither a failed download nor a lost member leaves it without one.
- name: cni
  enabledIf: '{{ if ne (toString .cni) "none" }}true{{ end }}'
  definitions:
    <% part "class/selector" "of" "members" %>
        - op: add
          path: /spec/template/spec/kubeadmConfigSpec/files/-
          value:
            path: /usr/local/sbin/install-cni
            owner: root:root
            permissions: "0700"
            content: |
              <% part "install-cni.sh" %>
        - op: add
          path: /spec/template/spec/kubeadmConfigSpec/files/-
          valueFrom:
            template: |
              {{- $pods := .builtin.cluster.network.pods }}
              {{- if not $pods }}{{ fail "the CNI plugin needs the Cluster's spec.clusterNetwork.pods: set that, or set the variable cni to none" }}{{ end }}
              {{- $url := .cni | default "flannel" }}
              {{- $sum := .cniChecksum | default "" | trimPrefix "sha256:" }}
              {{- if eq $url "flannel" }}
              {{- if contains ":" (toString $pods) }}{{ fail "the default CNI plugin is set up for IPv4 alone: set the variable cni to the URL of a manifest, or to none" }}{{ end }}
              {{- if eq (toString .kubeProxy) "false" }}{{ fail "the default CNI plugin needs kube-proxy: set the variable cni to the URL of a manifest, or to none" }}{{ end }}
              {{- if $sum }}{{ fail "cniChecksum is for a manifest of your own: set the variable cni to its URL" }}{{ end }}
              {{- $url = "<% flannelURL %>" }}
              {{- $sum = "<% flannelChecksum %>" }}
              {{- end }}
              path: /etc/default/install-cni
              owner: root:root
              permissions: "0600"
              content: |
                URL='{{ $url }}'
                SHA256='{{ $sum }}'
                POD_NETWORK='{{ first $pods }}'
        - op: add
          path: /spec/template/spec/kubeadmConfigSpec/files/-
          value:
            path: /etc/systemd/system/install-cni.service
            owner: root:root
            permissions: "0644"
            content: |
              [Unit]
              Description=Install the cluster's CNI plugin
              StartLimitIntervalSec=0
              [Service]
              Environment=KUBECONFIG=/etc/kubernetes/admin.conf HOME=/root
              EnvironmentFile=/etc/default/install-cni
              ExecStart=/usr/local/sbin/install-cni
              Restart=on-failure
              RestartSec=15
              [Install]
              WantedBy=multi-user.target
