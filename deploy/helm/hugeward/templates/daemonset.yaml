{{- $settings := .Values.settings | default dict }}
{{- $rehearses := eq (get $settings "dry-run" | toString) "true" }}
{{- $enforces := and (not (empty $settings.enforce)) (not $rehearses) }}
{{- $tag := .Values.image.tag | default .Chart.AppVersion }}
{{- if not (kindIs "string" $tag) }}{{ fail "image.tag must be in quotes" }}{{ end }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "hugeward.metadata" . | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "hugeward.selector" . | nindent 6 }}
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        {{- include "hugeward.selector" . | nindent 8 }}
      annotations:
        checksum/settings: {{ include "hugeward.settings" . | sha256sum | quote }}
        {{- range $name, $value := .Values.podAnnotations }}
        {{ $name }}: {{ $value | quote }}
        {{- end }}
    spec:
      # The agent must see the kubelet, and the processes that have mapped hugepages.
      hostPID: true
      hostNetwork: {{ .Values.hostNetwork }}
      automountServiceAccountToken: false
      enableServiceLinks: false
      priorityClassName: {{ .Values.priorityClassName | quote }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      affinity: {{ toJson .Values.affinity }}
      tolerations: {{ toJson .Values.tolerations }}
      containers:
        - name: hugeward
          image: {{ .Values.image.repository }}:{{ $tag }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [run]
          ports:
            - name: metrics
              containerPort: {{ .Values.port }}
          startupProbe:
            {{- include "hugeward.probe" . | trim | nindent 12 }}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            {{- include "hugeward.probe" . | trim | nindent 12 }}
            periodSeconds: 30
          resources: {{ toJson .Values.resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            runAsUser: 0
            readOnlyRootFilesystem: true
            {{- if $enforces }}
            # The hold needs the host's cgroup namespace, and only a privileged container gets it.
            privileged: true
            {{- else }}
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
              add: [BPF, PERFMON, DAC_READ_SEARCH]
            seccompProfile:
              type: RuntimeDefault
            {{- end }}
          volumeMounts:
            - {name: settings, mountPath: /etc/hugeward, readOnly: true}
            - {name: run, mountPath: /run/hugeward}
            - {name: state, mountPath: /var/lib/hugeward}
            - {name: sys, mountPath: /host/sys, readOnly: true}
            - {name: cgroups, mountPath: /host/sys/fs/cgroup, readOnly: {{ not $enforces }}}
            - {name: root, mountPath: /host/root, readOnly: true, mountPropagation: HostToContainer}
            {{- if .Values.webConfigSecret }}
            - {name: web, mountPath: /etc/hugeward-web, readOnly: true}
            {{- end }}
      volumes:
        - {name: settings, configMap: {name: {{ .Release.Name }}}}
        # This is on the host, so that a new pod can find the limits that a crashed one left.
        - {name: run, hostPath: {path: /run/hugeward, type: DirectoryOrCreate}}
        - {name: state, hostPath: {path: {{ quote .Values.stateDirectory }}, type: DirectoryOrCreate}}
        - {name: sys, hostPath: {path: /sys}}
        - {name: cgroups, hostPath: {path: /sys/fs/cgroup}}
        - {name: root, hostPath: {path: /}}
        {{- with .Values.webConfigSecret }}
        - {name: web, secret: {secretName: {{ . }}}}
        {{- end }}
