"""Methods that inform the seismologist. None moves the published probability or raises an alert."""
