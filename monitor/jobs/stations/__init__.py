"""Training the stations' models, and testing them against the catalogue."""
