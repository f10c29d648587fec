"""The owner of the store: states, flags, jobs and health."""
