"""Readers of users' files: catalogues, waveforms and plain tables, each recognised by its content."""
