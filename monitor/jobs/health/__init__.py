"""What works and what is broken."""
