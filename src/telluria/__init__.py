"""Earthquake probability maps and alerts from station records and catalogues.

    catalog = telluria.read_catalog("gdms.csv")
    model = telluria.fit(catalog, region="taiwan", until="2024-04-01")
    model.forecast(catalog, at="2024-04-03T01:00", horizon="7d").map(magnitude=5)

Nothing prints, exits or changes global state. A mistake in the input raises `InputError`.
"""

import lazy_loader

# The names stand in __init__.pyi. Each module loads when it is first used, so commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
