"""Earthquake catalogues, from the bytes of files and replies."""
