{{- define "args" }}[{{ range $name, $value := . }}{name: {{ toJson $name }}, value: {{ toJson $value }} }, {{ end }}]{{ end }}
{{- with .imageRepository }}
imageRepository: {{ toJson . }}
{{- end }}
{{- if or .apiServerCertSANs .apiServerArgs .apiServerVolumes }}
apiServer:
  {{- with .apiServerCertSANs }}
  certSANs: {{ toJson . }}
  {{- end }}
  {{- with .apiServerArgs }}
  extraArgs: {{ template "args" . }}
  {{- end }}
  {{- with .apiServerVolumes }}
  extraVolumes: {{ toJson . }}
  {{- end }}
{{- end }}
{{- with .controllerManagerArgs }}
controllerManager:
  extraArgs: {{ template "args" . }}
{{- end }}
{{- with .schedulerArgs }}
scheduler:
  extraArgs: {{ template "args" . }}
{{- end }}
{{- with .etcdArgs }}
etcd:
  local:
    extraArgs: {{ template "args" . }}
{{- end }}
