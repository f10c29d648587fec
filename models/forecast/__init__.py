"""Forecasts of earthquake rates and shaking, and their scores."""
