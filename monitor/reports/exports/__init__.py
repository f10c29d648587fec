"""What `export` writes from a store."""
