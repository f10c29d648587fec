"""NCEL, the neural forecast of the next event (Alves)."""
