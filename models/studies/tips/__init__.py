"""Times of increased probability, in the manner of GEMSTIP (Chen and Chen 2016)."""
