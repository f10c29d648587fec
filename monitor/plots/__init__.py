"""Figures for `--plot`, messages and the docs."""
