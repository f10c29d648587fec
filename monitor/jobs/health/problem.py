"""Something that is broken, as health reports it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    pass


@dataclass(frozen=True)
class Problem:
    key: str  # stays the same while the problem lasts, like `station:HUAL`
    severity: Literal["warning", "error"]
    text: str
