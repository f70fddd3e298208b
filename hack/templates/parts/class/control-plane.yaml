<% $config := "kubeadmConfigSpec/" %>
<% $vip := `hasKey . "kubeVIP" | ternary .kubeVIP (regexMatch "^[0-9.]*$|:" (.endpointHost | default ""))` %>
<% $address := "\"{{ `{{ ds.meta_data.control_plane_host }}` }}\"" %>
<% if eq .controlPlane.Name "maas" %>
<% $vip = print "and .endpointHost (" $vip ")" %>
<% $address = "{{ toJson .endpointHost }}" %>
<% end %>
- name: kubeVIP
  enabledIf: '{{ if <% $vip %> }}true{{ end }}'
  definitions:
    <% part "class/selector" "of" "members" %>
        <% $pod := text "kube-vip/pod" "address" $address "image" (print `{{ .kubeVIPImage | default "` kubeVIPImage `" | toJson }}`) "interface" `{{ .kubeVIPInterface | default "" | toJson }} ` %>
        <% part "class/set" "field" (print $config "files/-") "template" (item $pod) %>
        <% part "class/set" "field" (print $config "preKubeadmCommands/-") "template" (item (text "kube-vip/before")) %>
# By itself, kube-vip takes the interface of the default route, which need not be on the endpoint's subnet.
- name: kubeVIPInterface
  enabledIf: '{{ if and (<% $vip %>) (not .kubeVIPInterface) }}true{{ end }}'
  definitions:
    <% part "class/selector" "of" "members" %>
        - op: add
          path: /spec/template/spec/<% $config %>preKubeadmCommands/-
          valueFrom:
            template: |
              >-
                nic=$(ip -oneline route get <% $address | trimAll `"` %> | sed -n 's/.* dev \([^ ]*\).*/\1/p');
                sed -i "/name: vip_interface/s/\"\"/\"$nic\"/" /etc/kubernetes/manifests/kube-vip.yaml
- name: afterKubeadm
  enabledIf: '{{ if or (<% $vip %>) (ne (toString .cni) "none") .postKubeadmCommands }}true{{ end }}'
  definitions:
    <% part "class/selector" "of" "members" %>
        - op: add
          path: /spec/template/spec/<% $config %>postKubeadmCommands
          valueFrom:
            template: |
              {{- if ne (toString .cni) "none" }}
              - systemctl enable --now --no-block install-cni.service
              {{- end }}
              {{- range .postKubeadmCommands }}
              - {{ toJson . }}
              {{- end }}
              <%/* Last, because it restarts kube-vip, and the commands above may need the endpoint. */%>
              {{- if <% $vip %> }}
              <% part "kube-vip/after" %>
              {{- end }}
- name: kubeadm
  enabledIf: "{{ if or .imageRepository .apiServerCertSANs .apiServerArgs .apiServerVolumes .controllerManagerArgs .schedulerArgs .etcdArgs }}true{{ end }}"
  definitions:
    <% part "class/selector" "of" "members" %>
        <% part "class/set" "field" (print $config "clusterConfiguration") "template" (text "class/kubeadm") %>
- name: kubeProxy
  enabledIf: '{{ if eq (toString .kubeProxy) "false" }}true{{ end }}'
  definitions:
    <% part "class/selector" "of" "members" %>
        <% part "class/set" "field" (print $config "initConfiguration/skipPhases") "value" "[addon/kube-proxy]" %>
- name: controlPlaneRunsWorkloads
  enabledIf: "{{ if .controlPlaneRunsWorkloads }}true{{ end }}"
  definitions:
    <% part "class/selector" "of" "members" %>
        <% range list "init" "join" %>
        <% part "class/set" "field" (print $config . "Configuration/nodeRegistration/taints") "value" "[]" %>
        <% end %>
# Cluster API refuses 0 for fewer than three replicas.
- name: controlPlaneMaxSurge
  enabledIf: '{{ if and (eq (toString .controlPlaneMaxSurge) "0") (ge (int .builtin.controlPlane.replicas) 3) }}true{{ end }}'
  definitions:
    <% part "class/selector" "of" "members" %>
        <% part "class/set" "field" "rollout/strategy/rollingUpdate/maxSurge" "value" "0" %>
