"""`[replica]`: where Litestream keeps a copy of the store, for a standby."""

from pydantic import Field, SecretStr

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
