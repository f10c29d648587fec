"""Each station's model and its reliability: from users' files, and as the monitor's jobs."""
