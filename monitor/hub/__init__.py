"""The owner of the store: from blocks to posteriors and flags."""
