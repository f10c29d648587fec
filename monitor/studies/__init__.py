"""The studies in the monitor, and their reports in words."""
