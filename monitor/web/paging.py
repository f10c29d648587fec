"""Long lists, a page at a time."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Query

PAGE_SIZE = 50

PageNumber = Annotated[int, Query(ge=1)]


@dataclass(frozen=True)
class Page:
    """Page `number` of `count`."""

    items: list[Any]
    number: int
    count: int


def page_of(items: list[Any], number: int) -> Page:
    """A number past the end gives the last page, since a list may have shrunk under a bookmark."""
    count = max(-(-len(items) // PAGE_SIZE), 1)
    number = min(number, count)
    return Page(items[(number - 1) * PAGE_SIZE :][:PAGE_SIZE], number, count)
