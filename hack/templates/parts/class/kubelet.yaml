<% if eq .backend.Name "proxmox" %>
- {name: provider-id, value: "{{ `{{ ds.meta_data.provider_id }}` }}"}
<% end %>
{{- range $name, $value := .kubeletArgs }}
- {name: {{ toJson $name }}, value: {{ toJson $value }} }
{{- end }}
{{- if .nodeLabels }}
{{- $labels := list }}
{{- range $name, $value := .nodeLabels }}{{ $labels = append $labels (print $name "=" $value) }}{{ end }}
- {name: node-labels, value: {{ join "," $labels | toJson }} }
{{- end }}
