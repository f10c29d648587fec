"""Issued forecasts and their scores."""
