"""What leaves the daemon: alerts, scores and metrics."""
