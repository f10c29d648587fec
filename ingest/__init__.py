"""The outside world as packets and events."""
