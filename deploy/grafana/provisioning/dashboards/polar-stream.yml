apiVersion: 1
providers:
  - name: polar-stream
    folder: polar-stream
    type: file
    options:
      path: /etc/grafana/dashboards
