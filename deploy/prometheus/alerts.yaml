# These rules expect the scrape job to be named "hugeward". Route severity="critical" to the pager.
groups:
  - name: hugeward
    rules:
      # If a pool is smaller than its reservation, HugepagesUnprotected fires instead.
      - alert: HugepagesCritical
        expr: |
          hugeward_finding{severity="critical", name!~"config_invalid|enforcement_failed"} == 1
          unless (
            hugeward_finding{name="reservation_shortfall"} and on (instance, size) (
              hugeward_reserved_bytes > hugeward_capacity_bytes
              or hugeward_machine_reserved_bytes > sum without (numa_node) (hugeward_capacity_bytes)
            )
          )
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.name }} on {{ $labels.instance }}
            {{- with $labels.numa_node }}, NUMA node {{ . }}{{ end }}
            {{- with $labels.size }}, {{ . }} pages{{ end }}
          description: A process is failing or about to. `hugeward check` there says which, and why.
          runbook_url: file:///usr/share/doc/hugeward/runbook.md#{{ $labels.name }}

      # This waits because both findings are active during a boot, until the pools and cgroups
      # exist.
      - alert: HugepagesUnprotected
        expr: hugeward_finding{name=~"config_invalid|enforcement_failed"} == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.name }} on {{ $labels.instance }}"
          description: The settings cannot take effect. `hugeward check` there says what to change.
          runbook_url: file:///usr/share/doc/hugeward/runbook.md#{{ $labels.name }}

      - alert: HugepagesWarning
        expr: hugeward_finding{severity="warning", name!="degraded"} == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.name }} on {{ $labels.instance }}
            {{- with $labels.numa_node }}, NUMA node {{ . }}{{ end }}
            {{- with $labels.size }}, {{ . }} pages{{ end }}
          description: "`hugeward check` there has the numbers and the workloads."
          runbook_url: file:///usr/share/doc/hugeward/runbook.md#{{ $labels.name }}

      # One large allocation is not a trend, so free pages must fall in each third of the hour.
      - alert: HugepagesRunningDry
        expr: |
          predict_linear(hugeward_free_bytes[1h], 4 * 3600) < 0
          and hugeward_free_bytes > 0
          and hugeward_free_bytes < hugeward_free_bytes offset 20m
          and hugeward_free_bytes offset 20m < hugeward_free_bytes offset 40m
          and hugeward_free_bytes offset 40m < hugeward_free_bytes offset 1h
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            NUMA node {{ $labels.numa_node }} of {{ $labels.instance }} will run out of
            {{ $labels.size }} pages within four hours
          description: "`hugeward status` there shows who is taking them."
          runbook_url: file:///usr/share/doc/hugeward/runbook.md#running-dry

      - alert: HugewardDegraded
        expr: hugeward_finding{name="degraded"} == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: hugeward on {{ $labels.instance }} sees less than it should
          description: "`hugeward check` there says what is missing, and what is lost."
          runbook_url: file:///usr/share/doc/hugeward/runbook.md#degraded

      - alert: HugewardMissing
        expr: |
          up{job="hugeward"} == 0
          or absent(up{job="hugeward"}) and on () absent(hugeward_build_info)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: hugeward is not being scraped{{ with $labels.instance }} on {{ . }}{{ end }}
          description: No other hugepage alert can fire there.
          runbook_url: file:///usr/share/doc/hugeward/runbook.md#agent-missing
