"""Earthquake sequences in the monitor: finding, forecasting and scoring them."""
