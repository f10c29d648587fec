"""Raising, updating and ending alerts."""
