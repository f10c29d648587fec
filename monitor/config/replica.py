"""`[replica]`: where Litestream keeps a copy of the store, for a standby."""

import json
from pathlib import Path

from pydantic import Field, SecretStr

from telluria.models.errors import InputError
from telluria.monitor.config.folder import TERM_FILE
from telluria.monitor.config.section import Section

TEMPLATE = """\
# With this section Litestream copies the store, second by second, so that a standby can take over.
# [replica]
# url = "s3://observatory/telluria"  # or sftp://user@host/path, or file:///a/mounted/folder
"""


class ReplicaSettings(Section):
    """`options` are further keys of a replica in Litestream's own config, such as `key-path`."""

    url: SecretStr
    options: dict[str, SecretStr] = Field(default={})
    program: str = "litestream"


class Replaced(InputError):
    """Another monitor is the primary of the replica with this name."""

    def __init__(self, replica: str) -> None:
        super().__init__(
            f"another monitor is now the primary of {replica}, so this one does not run. "
            "To take over again, move telluria.db away and use `telluria promote`"
        )


def folder_terms(directory: Path) -> dict[str, int]:
    """The term in which a monitor's folder is the primary, under the replica's name; or nothing."""
    path = directory / TERM_FILE
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
