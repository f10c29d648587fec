"""Remarks on the input that a user should see, though they are no error."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    pass


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
