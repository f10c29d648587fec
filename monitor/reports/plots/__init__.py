"""Figures, drawn with matplotlib."""

from pathlib import Path

from telluria.models.errors import InputError


def require_drawable(path: Path) -> None:
    """Refuse a path that a figure cannot be saved to. This loads no plotting library."""
    if path.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".html"):
        raise InputError(f"cannot draw {path.name}; name it .png, .svg, .pdf or .html")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}")
