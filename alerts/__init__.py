"""From states and forecasts to messages."""
