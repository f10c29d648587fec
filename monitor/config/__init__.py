"""Every setting of `telluria.toml`, and the template that `init` writes."""
