"""The formats of waveform files. Each is first surveyed into pieces, which are decoded when their time comes."""
