{{- with .Values.networkPolicy }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "routekeeper.metadata" (list $ dict) }}
spec:
  podSelector:
    matchLabels: {{- include "routekeeper.selector" $ | nindent 6 }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  ingress:
    - ports: [{port: metrics}]
      from:
        {{- if .from }}
        {{- toYaml .from | nindent 8 }}
        {{- else }}
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
        {{- end }}
        - podSelector:
            matchLabels: {app.kubernetes.io/name: routekeeper-test}
  {{- with .egress }}
  egress: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
