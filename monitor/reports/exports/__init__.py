"""What `export` writes from a store.

Each export is a function of the store and the config. Its other parameters are the options that it takes.
"""

# The module that holds each export's function. Only that module is loaded.
MODULES = {
    **dict.fromkeys(("indexes", "states", "health"), "stations"),
    **dict.fromkeys(("waveform", "spectrum"), "traces"),
    **dict.fromkeys(("reliability", "cells"), "reliability"),
    **dict.fromkeys(("aftershocks", "aftershock-scores"), "aftershocks"),
    **{name: name for name in ("events", "forecast", "alerts")},
}
