image:
  # Where you have pushed the image that scripts/image builds.
  repository: localhost/hugeward
  # If empty, the chart's appVersion is used.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The settings file, as a map from flag names (without the dashes) to values. For example:
#   reserved-memory: "0:hugepages-2Mi=256Mi;1:hugepages-2Mi=256Mi"
#   enforce: limits,guard
# If you set enforce without dry-run, the pod becomes privileged.
settings: {}

# The directory on each node that keeps the history of failures.
stateDirectory: /var/lib/hugeward

port: 12048
hostNetwork: false
# For TLS: a Secret with web.yml in the exporter toolkit's format, and the files that it names.
webConfigSecret: ""

# These are based on docs/performance.md. There is no CPU limit, because it would delay warnings.
resources:
  requests:
    cpu: 10m
    memory: 32Mi
  limits:
    memory: 128Mi

nodeSelector:
  kubernetes.io/os: linux
affinity: {}
tolerations:
  - operator: Exists
priorityClassName: ""
podAnnotations: {}

podMonitor:
  enabled: false
  # Set the labels that your Prometheus selects by. Otherwise it ignores this object.
  labels: {}
  # Extra keys for the scrape endpoint, such as interval or tlsConfig.
  endpoint: {}

prometheusRule:
  enabled: false
  labels: {}
  # The URL of your copy of docs/runbook.md. By default, alerts link to the Debian package's copy.
  runbookUrl: ""
