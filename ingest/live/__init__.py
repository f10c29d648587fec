"""Live sources of waveforms and earthquakes."""
