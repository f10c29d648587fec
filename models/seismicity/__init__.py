"""Earthquake catalogues and their statistics."""
