"""Alerts in the running monitor."""
