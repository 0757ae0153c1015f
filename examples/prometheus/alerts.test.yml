rule_files: [alerts.yml]
evaluation_interval: 5m

tests:
  - interval: 5m
    input_series:
      - {series: 'retopic_plan_topics{cluster_id="c",status="change"}', values: "2x50"}
      - {series: 'retopic_plan_topics{cluster_id="c",status="unchanged"}', values: "9x50"}
      - {series: 'retopic_plan_timestamp_seconds{cluster_id="c"}', values: "0x50"}
      - {series: 'retopic_run_success{cluster_id="c"}', values: "1x10 0x40"}
      - {series: 'retopic_health_affected{cluster_id="c",code="offline",severity="error"}', values: "1x50"}
      - {series: 'retopic_health_affected{cluster_id="c",code="byte-skew",severity="warning"}', values: "1x50"}
    alert_rule_test:
      - {eval_time: 30m, alertname: KafkaTopicsDrifted}
      - {eval_time: 30m, alertname: RetopicRunNotComplete}
      - {eval_time: 30m, alertname: KafkaUnhealthy}
      - {eval_time: 30m, alertname: RetopicChecksStopped}
      - eval_time: 4h
        alertname: KafkaTopicsDrifted
        exp_alerts:
          - exp_labels: {cluster_id: c, severity: warning}
            exp_annotations: {summary: 2 topics of cluster c differ from the manifest.}
      - eval_time: 4h
        alertname: RetopicRunNotComplete
        exp_alerts:
          - exp_labels: {cluster_id: c, severity: warning}
            exp_annotations: {summary: The last run on cluster c is not complete. See retopic status.}
      - eval_time: 4h
        alertname: KafkaUnhealthy
        exp_alerts:
          - exp_labels: {cluster_id: c, code: offline, severity: critical}
            exp_annotations: {summary: Cluster c has offline. See retopic health.}
      - eval_time: 4h
        alertname: RetopicChecksStopped
        exp_alerts:
          - exp_labels: {cluster_id: c, severity: warning}
            exp_annotations: {summary: Cluster c has not been checked for 3 hours.}
