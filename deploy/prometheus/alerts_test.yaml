# promtool test rules alerts_test.yaml
# Samples are a minute apart. `a+bxN` counts up from a by b, N times, and `_xN` is N missing samples.
rule_files:
  - alerts.yaml
evaluation_interval: 1m

tests:
  - name: continuation failures add up over replicas and codes, and then end
    interval: 1m
    input_series:
      - series: 'weir_continuations_total{job="weir", instance="a", digest="d1", mode="enforce", outcome="ok"}'
        values: 0+1x90
      - series: 'weir_continuations_total{job="weir", instance="a", digest="d1", mode="enforce", outcome="expired"}'
        values: 0x20 0+0.3x30 9x38
      - series: 'weir_continuations_total{job="weir", instance="b", digest="d1", mode="enforce", outcome="ok"}'
        values: 0+0.8x90
      - series: 'weir_continuations_total{job="weir", instance="b", digest="d1", mode="enforce", outcome="budget_spent"}'
        values: 0x20 0+0.3x30 9x38
    alert_rule_test:
      - {eval_time: 20m, alertname: WeirContinuationFailuresRising, exp_alerts: []}
      - eval_time: 50m
        alertname: WeirContinuationFailuresRising
        exp_alerts:
          - exp_labels: {severity: warning, job: weir}
            exp_annotations:
              summary: 25% of requests for later pages fail.
              runbook: ../../docs/guide/alerts.md#weircontinuationfailuresrising
      - {eval_time: 70m, alertname: WeirContinuationFailuresRising, exp_alerts: []}

  - name: failures count on replicas that are scraped only once
    interval: 1m
    input_series:
      - series: 'weir_continuations_total{job="weir", instance="a", digest="d1", mode="enforce", outcome="expired"}'
        values: 6 stale
      - series: 'weir_continuations_total{job="weir", instance="b", digest="d1", mode="enforce", outcome="expired"}'
        values: _x8 6 stale
      - series: 'weir_continuations_total{job="weir", instance="c", digest="d1", mode="enforce", outcome="expired"}'
        values: _x16 6 stale
    alert_rule_test:
      - eval_time: 20m
        alertname: WeirContinuationFailuresRising
        exp_alerts:
          - exp_labels: {severity: warning, job: weir}
            exp_annotations:
              summary: 100% of requests for later pages fail.
              runbook: ../../docs/guide/alerts.md#weircontinuationfailuresrising

  - name: few failures, a small share, one burst and no traffic are quiet
    interval: 1m
    input_series:
      - series: 'weir_continuations_total{job="few", instance="a", digest="d1", mode="enforce", outcome="expired"}'
        values: 0+0.2x40
      - series: 'weir_continuations_total{job="share", instance="a", digest="d1", mode="enforce", outcome="ok"}'
        values: 0+100x40
      - series: 'weir_continuations_total{job="share", instance="a", digest="d1", mode="enforce", outcome="expired"}'
        values: 0+5x40
      - series: 'weir_continuations_total{job="burst", instance="a", digest="d2", mode="enforce", outcome="policy_changed"}'
        values: _x5 200x35
      - series: 'weir_continuations_total{job="idle", instance="a", digest="d1", mode="enforce", outcome="ok"}'
        values: 7x40
      - series: 'weir_continuations_total{job="idle", instance="a", digest="d1", mode="enforce", outcome="expired"}'
        values: 0x40
    alert_rule_test:
      - {eval_time: 14m, alertname: WeirContinuationFailuresRising, exp_alerts: []}
      - {eval_time: 21m, alertname: WeirContinuationFailuresRising, exp_alerts: []}
      - {eval_time: 40m, alertname: WeirContinuationFailuresRising, exp_alerts: []}

  - name: a tool stays mostly cut through a new digest
    interval: 1m
    input_series:
      - series: 'weir_results_total{job="weir", instance="a", digest="d1", mode="enforce", tool="logs", decision="cut"}'
        values: 0+3x20 60x39
      - series: 'weir_results_total{job="weir", instance="a", digest="d1", mode="enforce", tool="logs", decision="pass"}'
        values: 0+1x20 20x39
      - series: 'weir_results_total{job="weir", instance="a", digest="d2", mode="enforce", tool="logs", decision="cut"}'
        values: _x21 3+3x39
      - series: 'weir_results_total{job="weir", instance="a", digest="d2", mode="enforce", tool="logs", decision="pass"}'
        values: _x21 1+1x39
      - series: 'weir_results_total{job="weir", instance="a", digest="d1", mode="enforce", tool="search", decision="pass"}'
        values: 0+50x60
    alert_rule_test:
      - {eval_time: 30m, alertname: WeirToolRepeatedlyCut, exp_alerts: []}
      - eval_time: 40m
        alertname: WeirToolRepeatedlyCut
        exp_alerts:
          - exp_labels: {severity: warning, job: weir, tool: logs}
            exp_annotations:
              summary: 75% of the results of logs are cut.
              runbook: ../../docs/guide/alerts.md#weirtoolrepeatedlycut

  - name: cuts in observe, rare cuts, a minority and one burst are quiet
    interval: 1m
    input_series:
      - series: 'weir_results_total{job="weir", instance="a", digest="d1", mode="observe", tool="observed", decision="cut"}'
        values: 0+9x60
      - series: 'weir_results_total{job="weir", instance="a", digest="d1", mode="enforce", tool="rare", decision="cut"}'
        values: 0+0.5x60
      - series: 'weir_results_total{job="weir", instance="a", digest="d1", mode="enforce", tool="minority", decision="cut"}'
        values: 0+4x60
      - series: 'weir_results_total{job="weir", instance="b", digest="d1", mode="enforce", tool="minority", decision="pass"}'
        values: 0+6x60
      - series: 'weir_results_total{job="weir", instance="a", digest="d1", mode="enforce", tool="burst", decision="cut"}'
        values: _x5 500x55
    alert_rule_test:
      - {eval_time: 19m, alertname: WeirToolRepeatedlyCut, exp_alerts: []}
      - {eval_time: 36m, alertname: WeirToolRepeatedlyCut, exp_alerts: []}
      - {eval_time: 60m, alertname: WeirToolRepeatedlyCut, exp_alerts: []}

  - name: a new exemption comes with a new digest, and is news for a day
    interval: 1m
    input_series:
      - series: 'weir_exemptions_active{job="weir", instance="a", digest="d1", mode="enforce"}'
        values: 0x9 stale
      - series: 'weir_policy_info{job="weir", instance="a", digest="d1", mode="enforce", name="agents"}'
        values: 1x9 stale
      - series: 'weir_exemptions_active{job="weir", instance="a", digest="d2", mode="enforce"}'
        values: _x10 1x1500
      - series: 'weir_policy_info{job="weir", instance="a", digest="d2", mode="enforce", name="agents"}'
        values: _x10 1x1500
      - series: 'weir_exemptions_active{job="weir", instance="b", digest="d3", mode="enforce"}'
        values: 5x1510
      - series: 'weir_policy_info{job="weir", instance="b", digest="d3", mode="enforce", name="other"}'
        values: 1x1510
    alert_rule_test:
      - {eval_time: 9m, alertname: WeirExemptionsGrowing, exp_alerts: []}
      - eval_time: 20m
        alertname: WeirExemptionsGrowing
        exp_alerts:
          - exp_labels: {severity: info, job: weir, name: agents}
            exp_annotations:
              summary: Live exemptions in agents rose by 1 within a day.
              runbook: ../../docs/guide/alerts.md#weirexemptionsgrowing
      - {eval_time: 25h, alertname: WeirExemptionsGrowing, exp_alerts: []}

  - name: a new replica, a new mode and a lapse are not growth
    interval: 1m
    input_series:
      - series: 'weir_exemptions_active{job="weir", instance="a", digest="d1", mode="observe"}'
        values: 2x9 stale
      - series: 'weir_policy_info{job="weir", instance="a", digest="d1", mode="observe", name="agents"}'
        values: 1x9 stale
      - series: 'weir_exemptions_active{job="weir", instance="a", digest="d1", mode="enforce"}'
        values: _x10 2x19 1x20
      - series: 'weir_policy_info{job="weir", instance="a", digest="d1", mode="enforce", name="agents"}'
        values: _x10 1x40
      - series: 'weir_exemptions_active{job="weir", instance="b", digest="d1", mode="enforce"}'
        values: _x5 2x24 1x20
      - series: 'weir_policy_info{job="weir", instance="b", digest="d1", mode="enforce", name="agents"}'
        values: _x5 1x45
    alert_rule_test:
      - {eval_time: 20m, alertname: WeirExemptionsGrowing, exp_alerts: []}
      - {eval_time: 45m, alertname: WeirExemptionsGrowing, exp_alerts: []}

  # In these rollouts observe lasts for 100 minutes, and enforce follows.
  - name: success falls on a replica that replaced the observer, until a rollback
    interval: 1m
    input_series:
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="observe", outcome="success"}'
        values: 0+9x100
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="observe", outcome="failure"}'
        values: 0+1x100
      - series: 'weir_tasks_total{job="weir", instance="b", digest="d1", mode="enforce", outcome="success"}'
        values: _x100 0+7x200
      - series: 'weir_tasks_total{job="weir", instance="b", digest="d1", mode="enforce", outcome="failure"}'
        values: _x100 0+3x200
      - series: 'weir_policy_info{job="weir", instance="b", digest="d1", mode="enforce"}'
        values: _x100 1x100 stale
    alert_rule_test:
      - {eval_time: 100m, alertname: WeirQualityRegressed, exp_alerts: []}
      - eval_time: 200m
        alertname: WeirQualityRegressed
        exp_alerts:
          - exp_labels: {severity: critical, job: weir, digest: d1}
            exp_annotations:
              summary: The success rate is lower in enforce than in observe, by 20% of tasks.
              runbook: ../../docs/guide/alerts.md#weirqualityregressed
      - {eval_time: 205m, alertname: WeirQualityRegressed, exp_alerts: []}

  - name: a fall of three points is quiet
    interval: 1m
    input_series:
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="observe", outcome="success"}'
        values: 0+90x100
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="observe", outcome="failure"}'
        values: 0+10x100
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="enforce", outcome="success"}'
        values: _x100 0+87x200
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="enforce", outcome="failure"}'
        values: _x100 0+13x200
      - series: 'weir_policy_info{job="weir", instance="a", digest="d1", mode="enforce"}'
        values: _x100 1x200
    alert_rule_test:
      - {eval_time: 300m, alertname: WeirQualityRegressed, exp_alerts: []}

  - name: a fall that chance explains is quiet
    interval: 1m
    input_series:
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="observe", outcome="success"}'
        values: 0+0.36x100
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="observe", outcome="failure"}'
        values: 0+0.04x100
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="enforce", outcome="success"}'
        values: _x100 0+0.24x200
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="enforce", outcome="failure"}'
        values: _x100 0+0.06x200
      - series: 'weir_policy_info{job="weir", instance="a", digest="d1", mode="enforce"}'
        values: _x100 1x200
    alert_rule_test:
      - {eval_time: 300m, alertname: WeirQualityRegressed, exp_alerts: []}

  - name: a fall over too few tasks is quiet
    interval: 1m
    input_series:
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="observe", outcome="success"}'
        values: 0+9x100
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="observe", outcome="failure"}'
        values: 0+1x100
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="enforce", outcome="success"}'
        values: _x100 0+0x200
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="enforce", outcome="failure"}'
        values: _x100 0+0.1x200
      - series: 'weir_policy_info{job="weir", instance="a", digest="d1", mode="enforce"}'
        values: _x100 1x200
    alert_rule_test:
      - {eval_time: 300m, alertname: WeirQualityRegressed, exp_alerts: []}

  - name: a fall under another digest is quiet
    interval: 1m
    input_series:
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="observe", outcome="success"}'
        values: 0+9x100
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="observe", outcome="failure"}'
        values: 0+1x100
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d2", mode="enforce", outcome="success"}'
        values: _x100 0+5x200
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d2", mode="enforce", outcome="failure"}'
        values: _x100 0+5x200
      - series: 'weir_policy_info{job="weir", instance="a", digest="d2", mode="enforce"}'
        values: _x100 1x200
    alert_rule_test:
      - {eval_time: 300m, alertname: WeirQualityRegressed, exp_alerts: []}

  - name: tokens get cheaper but tools make a task dearer, until a rollback
    interval: 1m
    input_series:
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="observe", outcome="success"}'
        values: 0+10x100
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="observe", outcome="failure"}'
        values: 0+0x100
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="enforce", outcome="success"}'
        values: _x100 0+5x200
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="enforce", outcome="failure"}'
        values: _x100 0+0x200
      - series: 'weir_cost_usd_total{job="weir", instance="a", digest="d1", mode="observe", source="provider"}'
        values: 0+10x100
      - series: 'weir_cost_usd_total{job="weir", instance="a", digest="d1", mode="enforce", source="provider"}'
        values: _x100 0+4x200
      - series: 'weir_cost_usd_total{job="weir", instance="a", digest="d1", mode="enforce", source="tool"}'
        values: _x100 0+3.5x200
      - series: 'weir_policy_info{job="weir", instance="a", digest="d1", mode="enforce"}'
        values: _x100 1x100 stale
    alert_rule_test:
      - {eval_time: 150m, alertname: WeirCostRoseAfterEnforcement, exp_alerts: []}
      - eval_time: 200m
        alertname: WeirCostRoseAfterEnforcement
        exp_alerts:
          - exp_labels: {severity: warning, job: weir, digest: d1}
            exp_annotations:
              summary: A task costs 50% more in enforce than in observe.
              runbook: ../../docs/guide/alerts.md#weircostroseafterenforcement
      - {eval_time: 205m, alertname: WeirCostRoseAfterEnforcement, exp_alerts: []}

  - name: more spend on more tasks is quiet
    interval: 1m
    input_series:
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="observe", outcome="success"}'
        values: 0+10x100
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="observe", outcome="failure"}'
        values: 0+0x100
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="enforce", outcome="success"}'
        values: _x100 0+30x200
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="enforce", outcome="failure"}'
        values: _x100 0+0x200
      - series: 'weir_cost_usd_total{job="weir", instance="a", digest="d1", mode="observe", source="provider"}'
        values: 0+10x100
      - series: 'weir_cost_usd_total{job="weir", instance="a", digest="d1", mode="enforce", source="provider"}'
        values: _x100 0+33x200
      - series: 'weir_policy_info{job="weir", instance="a", digest="d1", mode="enforce"}'
        values: _x100 1x200
    alert_rule_test:
      - {eval_time: 300m, alertname: WeirCostRoseAfterEnforcement, exp_alerts: []}

  - name: a rise from no cost is quiet
    interval: 1m
    input_series:
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="observe", outcome="success"}'
        values: 0+10x100
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="observe", outcome="failure"}'
        values: 0+0x100
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="enforce", outcome="success"}'
        values: _x100 0+10x200
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="enforce", outcome="failure"}'
        values: _x100 0+0x200
      - series: 'weir_cost_usd_total{job="weir", instance="a", digest="d1", mode="observe", source="provider"}'
        values: 0+0x100
      - series: 'weir_cost_usd_total{job="weir", instance="a", digest="d1", mode="enforce", source="provider"}'
        values: _x100 0+10x200
      - series: 'weir_policy_info{job="weir", instance="a", digest="d1", mode="enforce"}'
        values: _x100 1x200
    alert_rule_test:
      - {eval_time: 300m, alertname: WeirCostRoseAfterEnforcement, exp_alerts: []}

  - name: spend with no outcomes is quiet
    interval: 1m
    input_series:
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="observe", outcome="success"}'
        values: 0+10x100
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="observe", outcome="failure"}'
        values: 0+0x100
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="enforce", outcome="success"}'
        values: _x100 0+0x200
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="enforce", outcome="failure"}'
        values: _x100 0+0x200
      - series: 'weir_cost_usd_total{job="weir", instance="a", digest="d1", mode="observe", source="provider"}'
        values: 0+10x100
      - series: 'weir_cost_usd_total{job="weir", instance="a", digest="d1", mode="enforce", source="provider"}'
        values: _x100 0+50x200
      - series: 'weir_policy_info{job="weir", instance="a", digest="d1", mode="enforce"}'
        values: _x100 1x200
    alert_rule_test:
      - {eval_time: 300m, alertname: WeirCostRoseAfterEnforcement, exp_alerts: []}

  - name: a rise under another digest is quiet
    interval: 1m
    input_series:
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="observe", outcome="success"}'
        values: 0+10x100
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d1", mode="observe", outcome="failure"}'
        values: 0+0x100
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d2", mode="enforce", outcome="success"}'
        values: _x100 0+10x200
      - series: 'weir_tasks_total{job="weir", instance="a", digest="d2", mode="enforce", outcome="failure"}'
        values: _x100 0+0x200
      - series: 'weir_cost_usd_total{job="weir", instance="a", digest="d1", mode="observe", source="provider"}'
        values: 0+10x100
      - series: 'weir_cost_usd_total{job="weir", instance="a", digest="d2", mode="enforce", source="provider"}'
        values: _x100 0+50x200
      - series: 'weir_policy_info{job="weir", instance="a", digest="d2", mode="enforce"}'
        values: _x100 1x200
    alert_rule_test:
      - {eval_time: 300m, alertname: WeirCostRoseAfterEnforcement, exp_alerts: []}

  - name: a refusal after a load outlasts missed scrapes, and stands until the next load
    interval: 1m
    input_series:
      - series: 'weir_policy_reloads_total{job="weir", instance="a", digest="d1", mode="enforce", outcome="loaded"}'
        values: 0x4 1x94 stale _x9 1x95
      - series: 'weir_policy_reloads_total{job="weir", instance="a", digest="d1", mode="enforce", outcome="refused"}'
        values: 0x9 1x89 stale _x9 1x95
      - series: 'weir_policy_reloads_total{job="weir", instance="a", digest="d2", mode="enforce", outcome="loaded"}'
        values: _x180 1x25
      - series: 'weir_policy_reloads_total{job="weir", instance="a", digest="d2", mode="enforce", outcome="refused"}'
        values: _x180 0x25
    alert_rule_test:
      - {eval_time: 9m, alertname: WeirReloadRefused, exp_alerts: []}
      - eval_time: 16m
        alertname: WeirReloadRefused
        exp_alerts:
          - exp_labels: {severity: warning, job: weir, instance: a}
            exp_annotations:
              summary: a refused a changed config or policy, and runs the old one.
              runbook: ../../docs/guide/alerts.md#weirreloadrefused
      - eval_time: 179m
        alertname: WeirReloadRefused
        exp_alerts:
          - exp_labels: {severity: warning, job: weir, instance: a}
            exp_annotations:
              summary: a refused a changed config or policy, and runs the old one.
              runbook: ../../docs/guide/alerts.md#weirreloadrefused
      - {eval_time: 181m, alertname: WeirReloadRefused, exp_alerts: []}

  - name: a refusal before the first scrape stands until a restart
    interval: 1m
    input_series:
      - series: 'weir_policy_reloads_total{job="weir", instance="a", digest="d1", mode="enforce", outcome="loaded"}'
        values: 0x30
      - series: 'weir_policy_reloads_total{job="weir", instance="a", digest="d1", mode="enforce", outcome="refused"}'
        values: 1x19 0x10
    alert_rule_test:
      - eval_time: 10m
        alertname: WeirReloadRefused
        exp_alerts:
          - exp_labels: {severity: warning, job: weir, instance: a}
            exp_annotations:
              summary: a refused a changed config or policy, and runs the old one.
              runbook: ../../docs/guide/alerts.md#weirreloadrefused
      - {eval_time: 21m, alertname: WeirReloadRefused, exp_alerts: []}

  - name: a pin that follows its policy is quiet, also after missed scrapes
    interval: 1m
    input_series:
      - series: 'weir_policy_reloads_total{job="weir", instance="a", digest="d1", mode="enforce", outcome="refused"}'
        values: 0x4 1x14 stale _x9 1x20
      - series: 'weir_policy_reloads_total{job="weir", instance="a", digest="d1", mode="enforce", outcome="loaded"}'
        values: 0x6 1x12 stale _x9 1x20
    alert_rule_test:
      - {eval_time: 6m, alertname: WeirReloadRefused, exp_alerts: []}
      - {eval_time: 15m, alertname: WeirReloadRefused, exp_alerts: []}
      - {eval_time: 45m, alertname: WeirReloadRefused, exp_alerts: []}

  - name: receipts drop, on one replica before its first scrape
    interval: 1m
    input_series:
      - series: 'weir_receipts_dropped_total{job="weir", instance="a"}'
        values: 0x9 3x30
      - series: 'weir_receipts_dropped_total{job="weir", instance="b"}'
        values: _x10 8x30
      - series: 'weir_receipts_dropped_total{job="weir", instance="c"}'
        values: 0x40
    alert_rule_test:
      - {eval_time: 9m, alertname: WeirReceiptsDropped, exp_alerts: []}
      - eval_time: 12m
        alertname: WeirReceiptsDropped
        exp_alerts:
          - exp_labels: {severity: warning, job: weir, instance: a}
            exp_annotations:
              summary: a could not write some receipts.
              runbook: ../../docs/guide/alerts.md#weirreceiptsdropped
          - exp_labels: {severity: warning, job: weir, instance: b}
            exp_annotations:
              summary: b could not write some receipts.
              runbook: ../../docs/guide/alerts.md#weirreceiptsdropped
      - {eval_time: 30m, alertname: WeirReceiptsDropped, exp_alerts: []}

  - name: old drops are not news after missed scrapes or a restart
    interval: 1m
    input_series:
      - series: 'weir_receipts_dropped_total{job="weir", instance="a"}'
        values: 3x29 stale _x9 3x19 0x10
    alert_rule_test:
      - {eval_time: 41m, alertname: WeirReceiptsDropped, exp_alerts: []}
      - {eval_time: 50m, alertname: WeirReceiptsDropped, exp_alerts: []}
      - {eval_time: 65m, alertname: WeirReceiptsDropped, exp_alerts: []}

  - name: the store fails one check, and later stays down
    interval: 1m
    input_series:
      - series: 'weir_store_up{job="weir", instance="a"}'
        values: 1 1 0 1 1 0x5 1x5
      - series: 'weir_store_up{job="weir", instance="b"}'
        values: 1x16
    alert_rule_test:
      - {eval_time: 2m, alertname: WeirStoreDown, exp_alerts: []}
      - eval_time: 8m
        alertname: WeirStoreDown
        exp_alerts:
          - exp_labels: {severity: critical, job: weir, instance: a}
            exp_annotations:
              summary: The store of a does not answer.
              runbook: ../../docs/guide/alerts.md#weirstoredown
      - {eval_time: 12m, alertname: WeirStoreDown, exp_alerts: []}

  - name: the store is briefly full, later stays full, and is then given room
    interval: 1m
    input_series:
      - series: 'weir_store_fill_ratio{job="weir", instance="a"}'
        values: 0.5 0.95x2 0.9x9 0.95x9 0.6x5
      - series: 'weir_store_fill_ratio{job="weir", instance="b"}'
        values: 0.5 0.95x2 0.9x9 0.94x9 0.6x5
    alert_rule_test:
      - {eval_time: 3m, alertname: WeirStoreNearlyFull, exp_alerts: []}
      - {eval_time: 13m, alertname: WeirStoreNearlyFull, exp_alerts: []}
      - eval_time: 20m
        alertname: WeirStoreNearlyFull
        exp_alerts:
          - exp_labels: {severity: warning, job: weir}
            exp_annotations:
              summary: The store's disk, or its fullest server, is 95% full.
              runbook: ../../docs/guide/alerts.md#weirstorenearlyfull
      - {eval_time: 25m, alertname: WeirStoreNearlyFull, exp_alerts: []}

  - name: forms were evicted long ago, a replica starts before its store, and then more are evicted
    interval: 1m
    input_series:
      - series: 'weir_forms_evicted_total{job="weir", instance="a"}'
        values: 40x29 45x70
      - series: 'weir_forms_limit_bytes{job="weir", instance="a"}'
        values: 1000x100
      - series: 'weir_forms_evicted_total{job="weir", instance="b"}'
        values: _x10 0x1 40x17 45x70
      - series: 'weir_forms_limit_bytes{job="weir", instance="b"}'
        values: _x10 0x1 1000x88
    alert_rule_test:
      - {eval_time: 20m, alertname: WeirFirstFormsEvicted, exp_alerts: []}
      - eval_time: 31m
        alertname: WeirFirstFormsEvicted
        exp_alerts:
          - exp_labels: {severity: info, job: weir}
            exp_annotations:
              summary: The store is dropping first forms to stay within limits.forms_bytes.
              runbook: ../../docs/guide/alerts.md#weirfirstformsevicted
      - {eval_time: 95m, alertname: WeirFirstFormsEvicted, exp_alerts: []}

  - name: a server that may evict takes over, and is then set right
    interval: 1m
    input_series:
      - series: 'weir_store_server_evicts{job="weir", instance="a"}'
        values: 0x9 1x9 0x5
      - series: 'weir_store_server_evicts{job="weir", instance="b"}'
        values: 0x9 1x9 0x5
    alert_rule_test:
      - {eval_time: 9m, alertname: WeirStoreServerMayEvict, exp_alerts: []}
      - eval_time: 16m
        alertname: WeirStoreServerMayEvict
        exp_alerts:
          - exp_labels: {severity: warning, job: weir}
            exp_annotations:
              summary: A server of the store may delete Weir's keys when it is full.
              runbook: ../../docs/guide/alerts.md#weirstoreservermayevict
      - {eval_time: 21m, alertname: WeirStoreServerMayEvict, exp_alerts: []}

  - name: the store comes back empty, and later does so before a new replica's first scrape
    interval: 1m
    input_series:
      - series: 'weir_store_resets_total{job="weir", instance="a"}'
        values: 0x69 1x69
      - series: 'weir_store_resets_total{job="weir", instance="b"}'
        values: _x150 1x10
    alert_rule_test:
      - {eval_time: 69m, alertname: WeirStoreCameBackEmpty, exp_alerts: []}
      - eval_time: 71m
        alertname: WeirStoreCameBackEmpty
        exp_alerts:
          - exp_labels: {severity: critical, job: weir}
            exp_annotations:
              summary: The store, or a shard of it, lost all that it held.
              runbook: ../../docs/guide/alerts.md#weirstorecamebackempty
      - {eval_time: 135m, alertname: WeirStoreCameBackEmpty, exp_alerts: []}
      - eval_time: 151m
        alertname: WeirStoreCameBackEmpty
        exp_alerts:
          - exp_labels: {severity: critical, job: weir}
            exp_annotations:
              summary: The store, or a shard of it, lost all that it held.
              runbook: ../../docs/guide/alerts.md#weirstorecamebackempty
