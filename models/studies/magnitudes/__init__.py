"""Whether a magnitude depends on that of its trigger (Petrillo and Zhuang)."""
