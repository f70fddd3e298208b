- path: /usr/local/sbin/install-kubernetes
  owner: root:root
  permissions: "0700"
  content: |
    <% part "install-kubernetes.sh" "class" true %>
{{- range .files }}
- {{ toJson . }}
{{- end }}
