apiVersion: v1
kind: Pod
metadata:
  name: {{ include "routekeeper.name" . }}-test
  namespace: {{ .Release.Namespace | quote }}
  labels:
    app.kubernetes.io/name: routekeeper-test
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  securityContext: {{- toYaml .Values.podSecurityContext | nindent 4 }}
  {{- with .Values.imagePullSecrets }}
  imagePullSecrets: {{ toJson . }}
  {{- end }}
  containers:
    - name: ready
      image: {{ include "routekeeper.image" . | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      command: [python, -c, "import sys, urllib.request; urllib.request.urlopen(sys.argv[1], timeout=10)"]
      args: ["http://{{ include "routekeeper.name" . }}:8080/readyz"]
      securityContext: {{- include "routekeeper.containerSecurity" . | nindent 8 }}
