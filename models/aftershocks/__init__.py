"""Earthquake sequences: finding them, forecasting them and scoring the forecasts."""
