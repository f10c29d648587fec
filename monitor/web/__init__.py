"""The pages, their data, and the endpoints that other programs watch."""
