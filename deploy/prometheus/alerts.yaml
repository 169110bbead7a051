# Each `runbook` is a path from this file. After a change, run `promtool test rules alerts_test.yaml`.
#
# A series is born with its first events already counted, and a new replica, digest or mode starts new
# series. `increase` misses those events, so short windows take a newborn series at its whole value:
#
#   (max_over_time(X[W]) unless last_over_time(X[1h] offset W)) or increase(X[W])
#
# The hour keeps a series that only missed some scrapes from passing as newborn.
groups:
  - name: weir-results
    rules:
      - record: job_outcome:weir_continuations:increase10m
        expr: |
          sum by (job, outcome) (
            (
              max_over_time(weir_continuations_total[10m])
              unless last_over_time(weir_continuations_total[1h] offset 10m)
            )
            or increase(weir_continuations_total[10m])
          )

      # `for` outlasts the window, so the one burst of `policy_changed` after a new pin stays quiet.
      - alert: WeirContinuationFailuresRising
        expr: |
          (sum by (job) (job_outcome:weir_continuations:increase10m{outcome!="ok"}) >= 5)
          / sum by (job) (job_outcome:weir_continuations:increase10m)
          > 0.1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests for later pages fail."
          runbook: ../../docs/guide/alerts.md#weircontinuationfailuresrising

      - record: job_tool_decision:weir_enforced_results:increase15m
        expr: |
          sum by (job, tool, decision) (
            (
              max_over_time(weir_results_total{mode="enforce"}[15m])
              unless last_over_time(weir_results_total{mode="enforce"}[1h] offset 15m)
            )
            or increase(weir_results_total{mode="enforce"}[15m])
          )

      - alert: WeirToolRepeatedlyCut
        expr: |
          (sum by (job, tool) (job_tool_decision:weir_enforced_results:increase15m{decision="cut"}) >= 10)
          / sum by (job, tool) (job_tool_decision:weir_enforced_results:increase15m)
          > 0.5
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of the results of {{ $labels.tool }} are cut."
          runbook: ../../docs/guide/alerts.md#weirtoolrepeatedlycut

  - name: weir-rollout
    rules:
      # Grouped by the policy's name, because adding an exemption changes the digest.
      - record: job_name:weir_exemptions_active:max
        expr: |
          max by (job, name) (
            weir_exemptions_active
            * on (job, instance, digest, mode) group_left (name) weir_policy_info
          )

      - alert: WeirExemptionsGrowing
        expr: |
          job_name:weir_exemptions_active:max
          - min_over_time(job_name:weir_exemptions_active:max[1d])
          > 0
        for: 5m
        labels:
          severity: info
        annotations:
          summary: "Live exemptions in {{ $labels.name }} rose by {{ $value }} within a day."
          runbook: ../../docs/guide/alerts.md#weirexemptionsgrowing

      # A rollout compares a digest's last day of enforce with its last week of observe. Over such
      # windows, what came before a series' first scrape does not matter.
      - record: job_digest_mode_outcome:weir_tasks:rollout
        expr: |
          sum by (job, digest, mode, outcome) (
            increase(weir_tasks_total{mode="enforce"}[1d])
            or increase(weir_tasks_total{mode="observe"}[7d])
          )

      # This series is absent below 30 tasks, and so is every series that is divided by it.
      - record: job_digest_mode:weir_tasks:rollout
        expr: sum by (job, digest, mode) (job_digest_mode_outcome:weir_tasks:rollout) >= 30

      - record: job_digest_mode:weir_task_success:rollout
        expr: |
          sum by (job, digest, mode) (job_digest_mode_outcome:weir_tasks:rollout{outcome="success"})
          / job_digest_mode:weir_tasks:rollout

      - record: job_digest_mode:weir_task_cost_usd:rollout
        expr: |
          sum by (job, digest, mode) (
            increase(weir_cost_usd_total{mode="enforce"}[1d])
            or increase(weir_cost_usd_total{mode="observe"}[7d])
          )
          / job_digest_mode:weir_tasks:rollout

      # The fall must pass five points, and 2.5 standard errors of the difference between the rates.
      - alert: WeirQualityRegressed
        expr: |
          (
            job_digest_mode:weir_task_success:rollout{mode="observe"}
            - on (job, digest) job_digest_mode:weir_task_success:rollout{mode="enforce"}
          )
          > 0.05
          > 2.5 * sqrt(
            sum by (job, digest) (
              job_digest_mode:weir_task_success:rollout
              * (1 - job_digest_mode:weir_task_success:rollout)
              / job_digest_mode:weir_tasks:rollout
            )
          )
          and on (job, digest) weir_policy_info{mode="enforce"}
        for: 30m
        labels:
          severity: critical
        annotations:
          summary: "The success rate is lower in enforce than in observe, by {{ $value | humanizePercentage }} of tasks."
          runbook: ../../docs/guide/alerts.md#weirqualityregressed

      - alert: WeirCostRoseAfterEnforcement
        expr: |
          job_digest_mode:weir_task_cost_usd:rollout{mode="enforce"}
          / on (job, digest) (job_digest_mode:weir_task_cost_usd:rollout{mode="observe"} > 0)
          - 1
          > 0.2
          and on (job, digest) weir_policy_info{mode="enforce"}
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "A task costs {{ $value | humanizePercentage }} more in enforce than in observe."
          runbook: ../../docs/guide/alerts.md#weircostroseafterenforcement

  - name: weir-health
    rules:
      # Totals over every digest and mode, which change only when a process reloads or restarts.
      - record: instance_outcome:weir_policy_reloads:sum
        expr: sum by (job, instance, outcome) (weir_policy_reloads_total)

      # When each total last took a new value above zero. The rule reads its own last answer.
      - record: instance_outcome:weir_policy_reloads:last_seconds
        expr: |
          (
            timestamp(instance_outcome:weir_policy_reloads:sum) unless (
              instance_outcome:weir_policy_reloads:sum
              == last_over_time(instance_outcome:weir_policy_reloads:sum[1h] offset 1ms)
            )
            or last_over_time(instance_outcome:weir_policy_reloads:last_seconds[1h])
          )
          and instance_outcome:weir_policy_reloads:sum > 0

      # A policy and its pin seldom change in the same instant, so a load clears earlier refusals.
      - alert: WeirReloadRefused
        expr: |
          max by (job, instance) (instance_outcome:weir_policy_reloads:last_seconds{outcome="refused"})
          unless on (job, instance) (
            instance_outcome:weir_policy_reloads:last_seconds{outcome="loaded"}
            >= on (job, instance) instance_outcome:weir_policy_reloads:last_seconds{outcome="refused"}
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} refused a changed config or policy, and runs the old one."
          runbook: ../../docs/guide/alerts.md#weirreloadrefused

      - alert: WeirReceiptsDropped
        expr: |
          sum by (job, instance) (
            (
              max_over_time(weir_receipts_dropped_total[15m])
              unless last_over_time(weir_receipts_dropped_total[1h] offset 15m)
            )
            or increase(weir_receipts_dropped_total[15m])
          )
          > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} could not write some receipts."
          runbook: ../../docs/guide/alerts.md#weirreceiptsdropped

      - alert: WeirStoreDown
        expr: weir_store_up == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "The store of {{ $labels.instance }} does not answer."
          runbook: ../../docs/guide/alerts.md#weirstoredown

  # Replicas report the same figures of a store that they share, so these rules keep only the job.
  - name: weir-store
    rules:
      - alert: WeirStoreNearlyFull
        expr: max by (job) (weir_store_fill_ratio) > 0.9
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The store's disk, or its fullest server, is {{ $value | humanizePercentage }} full."
          runbook: ../../docs/guide/alerts.md#weirstorenearlyfull

      # The count is the store's own, so a newborn series has seen nothing happen. A replica reports
      # a count and a limit of zero until it first reaches the store.
      - alert: WeirFirstFormsEvicted
        expr: |
          max by (job) (
            increase(weir_forms_evicted_total[1h])
            and min_over_time(weir_forms_limit_bytes[1h]) > 0
          )
          > 0
        labels:
          severity: info
        annotations:
          summary: The store is dropping first forms to stay within limits.forms_bytes.
          runbook: ../../docs/guide/alerts.md#weirfirstformsevicted

      - alert: WeirStoreServerMayEvict
        expr: max by (job) (weir_store_server_evicts) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A server of the store may delete Weir's keys when it is full.
          runbook: ../../docs/guide/alerts.md#weirstoreservermayevict

      - alert: WeirStoreCameBackEmpty
        expr: |
          max by (job) (
            (
              max_over_time(weir_store_resets_total[1h])
              unless last_over_time(weir_store_resets_total[1h] offset 1h)
            )
            or increase(weir_store_resets_total[1h])
          )
          > 0
        labels:
          severity: critical
        annotations:
          summary: The store, or a shard of it, lost all that it held.
          runbook: ../../docs/guide/alerts.md#weirstorecamebackempty
