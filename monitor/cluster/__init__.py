"""The roles of a cluster."""
