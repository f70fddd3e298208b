{{- range .preInstallCommands }}
- {{ toJson . }}
{{- end }}
{{- if ne (toString .installKubernetes) "false" }}
- /usr/local/sbin/install-kubernetes {{ .builtin.<% .group %>.version }} {{ .kubernetesPackages | default "<% kubernetesPackages %>" | squote }} {{ with .imageRepository }}{{ . }} {{ end }}|| exit 1
{{- end }}
<% part "kubeadm/swap" %>
{{- range .preKubeadmCommands }}
- {{ toJson . }}
{{- end }}
