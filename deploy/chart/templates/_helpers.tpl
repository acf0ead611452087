{{/* Short enough for the longest suffix to fit in 63 characters. */}}
{{- define "routekeeper.name" -}}
{{- $name := ternary .Release.Name (printf "%s-routekeeper" .Release.Name) (contains "routekeeper" .Release.Name) -}}
{{- if gt (len $name) 42 -}}
{{ trunc 33 $name }}-{{ sha256sum $name | trunc 8 }}
{{- else -}}
{{ $name }}
{{- end -}}
{{- end }}

{{- define "routekeeper.selector" -}}
app.kubernetes.io/name: routekeeper
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "routekeeper.labels" -}}
{{ include "routekeeper.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* Takes (list $ options), where options may hold suffix, namespace, labels and cluster. */}}
{{- define "routekeeper.metadata" -}}
{{- $ := index . 0 -}}
{{- $options := index . 1 -}}
metadata:
  name: {{ include "routekeeper.name" $ }}{{ with $options.suffix }}-{{ . }}{{ end }}
  {{- if not $options.cluster }}
  namespace: {{ $options.namespace | default $.Release.Namespace | quote }}
  {{- end }}
  labels:
    {{- merge (dict) ($options.labels | default dict) (include "routekeeper.labels" $ | fromYaml) | toYaml | nindent 4 }}
{{- end }}

{{- define "routekeeper.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end -}}
{{- end }}

{{- define "routekeeper.containerSecurity" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
{{- end }}

{{/* A role and its binding. Takes (list $ suffix rules namespace); no namespace means the cluster. */}}
{{- define "routekeeper.grant" -}}
{{- $ := index . 0 -}}
{{- $options := dict "suffix" (index . 1) "namespace" (index . 3) "cluster" (not (index . 3)) -}}
{{- $kind := ternary "ClusterRole" "Role" $options.cluster }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ include "routekeeper.metadata" (list $ $options) }}
rules: {{- index . 2 | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include "routekeeper.metadata" (list $ $options) }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ include "routekeeper.name" $ }}-{{ $options.suffix }}
subjects:
  - kind: ServiceAccount
    name: {{ include "routekeeper.name" $ }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
