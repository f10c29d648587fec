"""Earthquake probability maps and alerts from station records and catalogues."""
