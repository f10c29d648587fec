"""A network and its earthquakes with known truth. Everything follows from a seed, one day at a time."""
