# The receivers send nowhere until you give them an integration; until then alerts show at http://127.0.0.1:9093.
# For example, under a receiver:   webhook_configs: [{url_file: /etc/alertmanager/secrets/pager}]
receivers:
  - name: pager
  - name: operators
  - name: moderators

route:
  receiver: operators
  group_by: [alertname, job, axis]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 12h
  routes:
    # First, so that an alert about one author can never page. The workers send these themselves.
    - receiver: moderators
      matchers: [alertname = PolarStreamAlert, kind = urgent]
      group_by: [id]
      group_wait: 0s
      repeat_interval: 4d
    - receiver: moderators
      matchers: ['alertname =~ "PolarStreamAlert|PolarStreamDigest"']
      group_interval: 1h
      repeat_interval: 4d
    - receiver: moderators
      matchers: [severity = review]
      group_interval: 1h
    - receiver: pager
      matchers: [severity = page]
      repeat_interval: 4h

inhibit_rules:
  - source_matchers: ['alertname =~ "PolarStreamDown|PolarStreamStoreUnreachable"']
    target_matchers: ['alertname =~ "PolarStream(WorkerDown|WorkerStalled|Lagging|NothingScored)"']
    equal: [job]
