# Needs the Prometheus Operator.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: weir-sidecar
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: agent}
  podMetricsEndpoints:
    - {port: weir-ops, path: /metrics, interval: 15s}
