"""InfluxDB as a view of the store, and Grafana's dashboards over it."""
