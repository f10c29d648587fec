"""Something that is broken, as health reports it."""

from telluria.monitor.store.health import Problem as Problem
