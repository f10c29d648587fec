"""Live sources in the running monitor."""
