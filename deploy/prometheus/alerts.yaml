# These rules expect the scrape job to be named "hugeward". Route severity="critical" to the pager.
groups:
  - name: hugeward
    rules:
      # The series outlives the workload by 15 minutes, so no death falls between two scrapes. The
      # second part is for workloads that have no series, because of --max-workloads.
      - alert: HugepagesWorkloadFailed
        expr: |
          hugeward_workload_finding{name="workload_failed"}
          or on (instance, size) hugeward_finding{name="workload_failed"} == 1
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ or $labels.workload "A workload" }} died on {{ $labels.instance }} after it was
            refused {{ $labels.size }} pages
            {{- with $labels.numa_node }} on NUMA node {{ . }}{{ end }}
            {{- with $labels.cause }}: {{ . }}{{ end }}
          # A name goes into the command only if it is safe to paste into a shell.
          description: >-
            `hugeward why{{ if match "^[\\w/][\\w@:./-]*$" $labels.workload }} --workload
            {{ $labels.workload }}{{ end }}` there says what went wrong, and how to fix it.
          runbook_url: >-
            file:///usr/share/doc/hugeward/runbook.md#{{ with $labels.cause }}cause-{{ . }}
            {{- else }}workload_failed{{ end }}

      # One alert for each workload in danger, or else one for the machine. If a pool is smaller
      # than its reservation, HugepagesUnprotected fires instead.
      - alert: HugepagesCritical
        expr: |
          hugeward_workload_finding{severity="critical", name!="workload_failed"}
          or on (instance, name, size)
          hugeward_finding{severity="critical", name!~"config_invalid|enforcement_failed|workload_failed"} == 1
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
            {{- with $labels.workload }}, threatens {{ . }}{{ end }}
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

      - alert: HugepagesWorkloadFellBack
        expr: |
          hugeward_workload_finding{name="workload_fell_back"}
          or on (instance, size) hugeward_finding{name="workload_fell_back"} == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ or $labels.workload "A workload" }} runs on {{ $labels.instance }} without the
            {{ $labels.size }} pages that it asked for
            {{- with $labels.numa_node }} on NUMA node {{ . }}{{ end }}
            {{- with $labels.cause }}: {{ . }}{{ end }}
          description: "`hugeward check` there says how much it asked for, and how to make room."
          runbook_url: file:///usr/share/doc/hugeward/runbook.md#workload_fell_back

      - alert: HugepagesWarning
        expr: hugeward_finding{severity="warning", name!~"degraded|workload_fell_back"} == 1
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

      # Touching a promised page leaves this as it is, and mapping one lowers it at once.
      - record: instance_size:hugeward_unpromised_bytes:sum
        expr: sum without (numa_node) (hugeward_free_bytes) - hugeward_promised_bytes

      # One large allocation is not a trend, so the pages must fall in each third of the hour. A
      # single NUMA node matters only if a reservation depends on it.
      - alert: HugepagesRunningDry
        expr: |
          (
            predict_linear(hugeward_free_bytes[1h], 4 * 3600) < 0
            and hugeward_reserved_bytes > 0
            and hugeward_free_bytes > 0
            and hugeward_free_bytes < hugeward_free_bytes offset 20m
            and hugeward_free_bytes offset 20m < hugeward_free_bytes offset 40m
            and hugeward_free_bytes offset 40m < hugeward_free_bytes offset 1h
            or ignoring (numa_node)
            predict_linear(instance_size:hugeward_unpromised_bytes:sum[1h], 4 * 3600) < 0
            and instance_size:hugeward_unpromised_bytes:sum > 0
          )
          and ignoring (numa_node) (
            instance_size:hugeward_unpromised_bytes:sum
              < instance_size:hugeward_unpromised_bytes:sum offset 20m
            and instance_size:hugeward_unpromised_bytes:sum offset 20m
              < instance_size:hugeward_unpromised_bytes:sum offset 40m
            and instance_size:hugeward_unpromised_bytes:sum offset 40m
              < instance_size:hugeward_unpromised_bytes:sum offset 1h
          )
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ with $labels.numa_node }}NUMA node {{ . }} of {{ end }}{{ $labels.instance }} will
            run out of {{ $labels.size }} pages within four hours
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
