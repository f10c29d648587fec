"""The `telluria` command: one module for each subcommand."""
