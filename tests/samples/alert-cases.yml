# For `promtool test rules`: which alerts of docs/check.md fire, for each state of the metrics.
rule_files: [rules.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'syncprobe_check_passed{dir="passed"}', values: 1x120 }
      - { series: 'syncprobe_start_time_seconds{dir="passed"}', values: 0+60x120 }
      - { series: 'syncprobe_check_deadline_seconds{dir="running"}', values: 660+60x120 }
      - { series: 'syncprobe_start_time_seconds{dir="running"}', values: 0+60x120 }
      - { series: 'syncprobe_check_passed{dir="failed"}', values: 0x120 }
      - { series: 'syncprobe_check_deadline_seconds{dir="killed"}', values: 660x120 }
      - { series: 'syncprobe_check_passed{dir="old"}', values: 1x120 }
      - { series: 'syncprobe_start_time_seconds{dir="old"}', values: 0x120 }
    promql_expr_test:
      - expr: count by (alertname, dir) (ALERTS{alertstate="firing"})
        eval_time: 2h
        exp_samples:
          - { labels: '{alertname="SyncCheckFailed", dir="failed"}', value: 1 }
          - { labels: '{alertname="SyncCheckOverdue", dir="killed"}', value: 1 }
          - { labels: '{alertname="SyncCheckStale", dir="old"}', value: 1 }
  - interval: 1m
    input_series:
      - { series: up, values: 1x120 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 2h
        exp_samples:
          - { labels: '{alertname="SyncCheckMissing"}', value: 1 }
