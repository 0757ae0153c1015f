# For results that are written every hour. Check changes with: promtool test rules alerts.test.yml
groups:
  - name: retopic
    rules:
      - alert: KafkaTopicsDrifted
        expr: sum by (cluster_id) (retopic_plan_topics{status!="unchanged"}) > 0
        for: 3h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} topics of cluster {{ $labels.cluster_id }} differ from the manifest."

      - alert: RetopicRunNotComplete
        expr: retopic_run_success == 0
        labels: {severity: warning}
        annotations:
          summary: "The last run on cluster {{ $labels.cluster_id }} is not complete. See retopic status."

      - alert: KafkaUnhealthy
        expr: retopic_health_affected{severity="error"} > 0
        for: 90m
        labels: {severity: critical}
        annotations:
          summary: "Cluster {{ $labels.cluster_id }} has {{ $labels.code }}. See retopic health."

      # A command that cannot run writes no metrics, so its last good ones grow old.
      - alert: RetopicChecksStopped
        expr: time() - retopic_plan_timestamp_seconds > 3 * 3600 or time() - retopic_health_timestamp_seconds > 3 * 3600
        labels: {severity: warning}
        annotations:
          summary: "Cluster {{ $labels.cluster_id }} has not been checked for 3 hours."
