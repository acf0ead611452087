{{- with .Values.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "routekeeper.metadata" (list $ .) }}
spec:
  {{- if .namespace }}
  namespaceSelector:
    matchNames: [{{ $.Release.Namespace | quote }}]
  {{- end }}
  selector:
    matchLabels: {{- include "routekeeper.selector" $ | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .interval }}
      # Keeps the `namespace` label of the route, in place of the operator's own.
      honorLabels: true
      {{- with .relabelings }}
      relabelings: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .metricRelabelings }}
      metricRelabelings: {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
{{- end }}

{{- with .Values.prometheusRule }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "routekeeper.metadata" (list $ .) }}
{{- $spec := $.Files.Get "files/alerts.yaml" | fromYaml }}
{{- with $url := .runbookUrl }}
{{- range (first $spec.groups).rules }}
{{- $_ := set .annotations "runbook_url" (printf "%s#%s" $url (lower .alert)) }}
{{- end }}
{{- end }}
spec: {{- toYaml $spec | nindent 2 }}
{{- end }}
{{- end }}

{{- with .Values.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
{{ include "routekeeper.metadata" (list $ (merge (dict "suffix" "dashboard") .)) }}
data:
  routekeeper.json: {{ $.Files.Get "files/dashboard.json" | toJson }}
{{- end }}
{{- end }}
