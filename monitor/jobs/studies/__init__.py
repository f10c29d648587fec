"""The studies, on the monitor's own data."""
