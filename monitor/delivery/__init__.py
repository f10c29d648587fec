"""Sending what waits in the outbox to its recipients."""
