"""The outcome of trying one part of the config."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    """What was tried, whether it works, and what was found."""

    subject: str
    ok: bool
    text: str
