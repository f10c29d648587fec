"""The long statistical studies: `make validate`."""
