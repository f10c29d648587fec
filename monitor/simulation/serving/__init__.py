"""Loopback SeedLink and FDSN servers, for any packets and any catalogue."""
