"""`[web]`: where the pages are served."""

from typing import Annotated

from pydantic import Field

from telluria.monitor.config.section import Section

TEMPLATE = """\
[web]
# enabled = true
# host = "127.0.0.1"  # the pages ask for no password: to share them, put a proxy that does in front
# port = 8050  # 0 takes any free port
"""


class WebSettings(Section):
    enabled: bool = True
    host: Annotated[str, Field(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8050
