"""From a station's packets to its blocks."""
