# Each alert has a section of the same name in docs/runbooks.md, and a case in alerts.test.yml.
groups:
  - name: pipesight-server
    rules:
      - alert: PipesightProcessDown
        expr: up{job="pipesight", component!="edge"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.component }} {{ $labels.instance }} does not answer."
          runbook: docs/runbooks.md#pipesightprocessdown
      - alert: PipesightGatewayAbsent
        expr: absent(up{job="pipesight", component="gateway"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No gateway is up.
          runbook: docs/runbooks.md#pipesightgatewayabsent
      - alert: PipesightDatabaseDown
        expr: max(pipesight_database_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No gateway or worker can reach the database.
          runbook: docs/runbooks.md#pipesightdatabasedown
      - alert: PipesightQueueStuck
        # A long queue that moves is an archive being loaded, and needs nobody.
        expr: >-
          max(pipesight_queue_oldest_age_seconds) > 1800
          unless sum(increase(pipesight_analyses_total[30m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Inspections are waiting, and none has finished for half an hour.
          runbook: docs/runbooks.md#pipesightqueuestuck
      - alert: PipesightQueueLate
        expr: max(pipesight_queue_oldest_age_seconds) > 24 * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: An inspection has waited for over a day.
          runbook: docs/runbooks.md#pipesightqueuelate
      - alert: PipesightCallsFailing
        expr: >-
          sum by (component) (rate(pipesight_calls_total{code=~"INTERNAL|UNAVAILABLE|RESOURCE_EXHAUSTED"}[10m]))
          / sum by (component) (rate(pipesight_calls_total[10m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of the calls to the {{ $labels.component }} fail on its side."
          runbook: docs/runbooks.md#pipesightcallsfailing
      - alert: PipesightAnalysesFailing
        expr: sum(increase(pipesight_analyses_total{outcome="failed"}[1h])) > 2.5
        labels: {severity: warning}
        annotations:
          summary: Several analyses have failed within an hour, though their videos could be read.
          runbook: docs/runbooks.md#pipesightanalysesfailing
      - alert: PipesightBundlesDiffer
        expr: count(count by (id) (pipesight_bundle_info{component!="edge"})) > 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The servers have run different bundles for an hour.
          runbook: docs/runbooks.md#pipesightbundlesdiffer

  - name: pipesight-results
    rules:
      - alert: PipesightDetectorFindsNothing
        # The localizer alone gives unclassified findings, so those say nothing of the detector.
        expr: >-
          sum(increase(pipesight_video_seconds_total[6h])) - sum(increase(pipesight_unseen_seconds_total[6h])) > 2 * 3600
          unless sum(increase(pipesight_findings_total{label!="unclassified"}[6h])) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: The detector has named no defect in over two hours of seen pipe.
          runbook: docs/runbooks.md#pipesightdetectorfindsnothing
      - alert: PipesightMuchUnseen
        expr: >-
          sum(increase(pipesight_unseen_seconds_total[6h]))
          / (sum(increase(pipesight_video_seconds_total[6h])) > 3600) > 0.3
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 30% of recent video did not show the pipe.
          runbook: docs/runbooks.md#pipesightmuchunseen

  - name: pipesight-edge
    rules:
      - alert: PipesightEdgeSilent
        # From the gateways, since a silent node cannot be scraped. The range outlasts their restarts.
        expr: time() - max by (node) (max_over_time(pipesight_node_last_contact_timestamp_seconds[7d])) > 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The edge node {{ $labels.node }} has not called for an hour."
          runbook: docs/runbooks.md#pipesightedgesilent
      - alert: PipesightEdgeSpoolFilling
        expr: >-
          pipesight_edge_spool_free_bytes / pipesight_edge_spool_size_bytes < 0.2
          or (predict_linear(pipesight_edge_spool_free_bytes[30m], 2 * 3600) < 0
          and pipesight_edge_spool_free_bytes / pipesight_edge_spool_size_bytes < 0.5)
          or pipesight_edge_spool_free_bytes <= 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The spool of {{ $labels.instance }} is nearly full, or will be within two hours."
          runbook: docs/runbooks.md#pipesightedgespoolfilling
      - alert: PipesightEdgeFindsNothing
        expr: >-
          sum by (instance) (increase(pipesight_edge_frames_total[12h])) > 25 * 4 * 3600
          unless sum by (instance) (increase(pipesight_edge_alerts_total[12h])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has raised no alert in about four hours of video."
          runbook: docs/runbooks.md#pipesightedgefindsnothing
