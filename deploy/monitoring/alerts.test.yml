# promtool test rules alerts.test.yml
# In each case the alert is quiet at first, and then fires.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  # An edge agent that is out of reach is not down.
  - interval: 1m
    input_series:
      - {series: 'up{job="pipesight", component="worker", instance="a"}', values: 1x9 0x20}
      - {series: 'up{job="pipesight", component="edge", instance="b"}', values: 0x30}
    alert_rule_test:
      - {eval_time: 12m, alertname: PipesightProcessDown}
      - eval_time: 20m
        alertname: PipesightProcessDown
        exp_alerts:
          - exp_labels: {severity: warning, job: pipesight, component: worker, instance: a}
            exp_annotations:
              summary: The worker a does not answer.
              runbook: docs/runbooks.md#pipesightprocessdown
  - interval: 1m
    input_series:
      - {series: 'up{job="pipesight", component="gateway", instance="a"}', values: 1x9 0x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: PipesightGatewayAbsent}
      - eval_time: 20m
        alertname: PipesightGatewayAbsent
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No gateway is up.
              runbook: docs/runbooks.md#pipesightgatewayabsent
  - interval: 1m
    input_series:
      - {series: 'pipesight_database_up{instance="a"}', values: 0x30}
      - {series: 'pipesight_database_up{instance="b"}', values: 1x9 0x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: PipesightDatabaseDown}
      - eval_time: 15m
        alertname: PipesightDatabaseDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No gateway or worker can reach the database.
              runbook: docs/runbooks.md#pipesightdatabasedown
  # The queue moves for an hour, and then the only worker goes.
  - interval: 1m
    input_series:
      - {series: 'pipesight_queue_oldest_age_seconds', values: 0+60x120}
      - {series: 'pipesight_analyses_total{outcome="succeeded"}', values: 0+1x60}
    alert_rule_test:
      - {eval_time: 60m, alertname: PipesightQueueStuck}
      - eval_time: 100m
        alertname: PipesightQueueStuck
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Inspections are waiting, and none has finished for half an hour.
              runbook: docs/runbooks.md#pipesightqueuestuck
  - interval: 1m
    input_series:
      - {series: 'pipesight_queue_oldest_age_seconds', values: 85000+60x60}
    alert_rule_test:
      - {eval_time: 20m, alertname: PipesightQueueLate}
      - eval_time: 50m
        alertname: PipesightQueueLate
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: An inspection has waited for over a day.
              runbook: docs/runbooks.md#pipesightqueuelate
  # Callers' own mistakes do not count.
  - interval: 1m
    input_series:
      - {series: 'pipesight_calls_total{component="gateway", code="OK"}', values: 0+100x60}
      - {series: 'pipesight_calls_total{component="gateway", code="NOT_FOUND"}', values: 0+50x60}
      - {series: 'pipesight_calls_total{component="gateway", code="INTERNAL"}', values: 0x30 0+20x30}
    alert_rule_test:
      - {eval_time: 30m, alertname: PipesightCallsFailing}
      - eval_time: 55m
        alertname: PipesightCallsFailing
        exp_alerts:
          - exp_labels: {severity: warning, component: gateway}
            exp_annotations:
              summary: Over 5% of the calls to the gateway fail on its side.
              runbook: docs/runbooks.md#pipesightcallsfailing
  # Files that are not videos do not count.
  - interval: 1m
    input_series:
      - {series: 'pipesight_analyses_total{outcome="unusable"}', values: 0+1x90}
      - {series: 'pipesight_analyses_total{outcome="failed"}', values: 0x60 1x9 2 3x20}
    alert_rule_test:
      - {eval_time: 65m, alertname: PipesightAnalysesFailing}
      - eval_time: 80m
        alertname: PipesightAnalysesFailing
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Several analyses have failed within an hour, though their videos could be read.
              runbook: docs/runbooks.md#pipesightanalysesfailing
  # An edge node may lag behind.
  - interval: 1m
    input_series:
      - {series: 'pipesight_bundle_info{component="gateway", id="new"}', values: 1x160}
      - {series: 'pipesight_bundle_info{component="edge", id="older"}', values: 1x160}
      - {series: 'pipesight_bundle_info{component="worker", id="old"}', values: _x80 1x80}
    alert_rule_test:
      - {eval_time: 100m, alertname: PipesightBundlesDiffer}
      - eval_time: 150m
        alertname: PipesightBundlesDiffer
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The servers have run different bundles for an hour.
              runbook: docs/runbooks.md#pipesightbundlesdiffer
  # After four hours only the localizer still finds anything.
  - interval: 2m
    input_series:
      - {series: 'pipesight_video_seconds_total', values: 0+120x330}
      - {series: 'pipesight_unseen_seconds_total', values: 0+6x330}
      - {series: 'pipesight_findings_total{label="rupture"}', values: 0+1x120 120x210}
      - {series: 'pipesight_findings_total{label="unclassified"}', values: 0+1x330}
    alert_rule_test:
      - {eval_time: 8h, alertname: PipesightDetectorFindsNothing}
      - eval_time: 11h
        alertname: PipesightDetectorFindsNothing
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: The detector has named no defect in over two hours of seen pipe.
              runbook: docs/runbooks.md#pipesightdetectorfindsnothing
  - interval: 2m
    input_series:
      - {series: 'pipesight_video_seconds_total', values: 0+120x330}
      - {series: 'pipesight_unseen_seconds_total', values: 0+6x180 1080+90x150}
    alert_rule_test:
      - {eval_time: 6h, alertname: PipesightMuchUnseen}
      - eval_time: 11h
        alertname: PipesightMuchUnseen
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Over 30% of recent video did not show the pipe.
              runbook: docs/runbooks.md#pipesightmuchunseen
  # One node moves to another gateway. The other's gateway restarts, and forgets it.
  - interval: 1m
    input_series:
      - {series: 'pipesight_node_last_contact_timestamp_seconds{node="truck-1", instance="a"}', values: 0+60x10}
      - {series: 'pipesight_node_last_contact_timestamp_seconds{node="truck-1", instance="b"}', values: 0+60x90}
      - {series: 'pipesight_node_last_contact_timestamp_seconds{node="truck-2", instance="a"}', values: 0+60x10}
    alert_rule_test:
      - {eval_time: 60m, alertname: PipesightEdgeSilent}
      - eval_time: 80m
        alertname: PipesightEdgeSilent
        exp_alerts:
          - exp_labels: {severity: warning, node: truck-2}
            exp_annotations:
              summary: The edge node truck-2 has not called for an hour.
              runbook: docs/runbooks.md#pipesightedgesilent
  # It fires at 40% free, since the rest would go within two hours.
  - interval: 1m
    input_series:
      - {series: 'pipesight_edge_spool_size_bytes{instance="truck-1"}', values: 100x90}
      - {series: 'pipesight_edge_spool_free_bytes{instance="truck-1"}', values: 100-1x90}
    alert_rule_test:
      - {eval_time: 30m, alertname: PipesightEdgeSpoolFilling}
      - eval_time: 60m
        alertname: PipesightEdgeSpoolFilling
        exp_alerts:
          - exp_labels: {severity: critical, instance: truck-1}
            exp_annotations:
              summary: The spool of truck-1 is nearly full, or will be within two hours.
              runbook: docs/runbooks.md#pipesightedgespoolfilling
  - interval: 2m
    input_series:
      - {series: 'pipesight_edge_frames_total{instance="truck-1"}', values: 0+3000x180}
      - {series: 'pipesight_edge_frames_total{instance="truck-2"}', values: 0+3000x180}
      - {series: 'pipesight_edge_alerts_total{instance="truck-1", label="rupture"}', values: 0+1x180}
      - {series: 'pipesight_edge_alerts_total{instance="truck-2", label="rupture"}', values: 0x180}
    alert_rule_test:
      - {eval_time: 3h, alertname: PipesightEdgeFindsNothing}
      - eval_time: 5h
        alertname: PipesightEdgeFindsNothing
        exp_alerts:
          - exp_labels: {severity: warning, instance: truck-2}
            exp_annotations:
              summary: truck-2 has raised no alert in about four hours of video.
              runbook: docs/runbooks.md#pipesightedgefindsnothing
