"""The formats of waveform files. Each is surveyed into pieces, which are decoded when they are due."""
