"""What every section of `telluria.toml` is made of."""

import os
import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, ValidationInfo

from telluria.models.errors import InputError
from telluria.models.times import parse_duration, parse_time


class Section(BaseModel):
    """Write defaults as the user would: `grace: Duration = default("60s")`."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, validate_default=True, hide_input_in_errors=True, allow_inf_nan=False
    )


def default(text: str) -> int:
    """A duration's default, in the form that the config takes."""
    return Field(default=text)  # type: ignore[return-value]


def _in_folder(path: Path, info: ValidationInfo) -> Path:
    return (info.context or {}).get("directory", Path()) / path.expanduser()


Duration = Annotated[int, BeforeValidator(parse_duration)]  # microseconds
Interval = Annotated[Duration, Field(gt=0)]
Time = Annotated[int, BeforeValidator(parse_time)]  # microseconds since 1970
LocalPath = Annotated[Path, AfterValidator(_in_folder)]  # relative to the monitor's folder


def reveal(secret: SecretStr) -> str:
    """A secret's text, with each `${NAME}` taken from the environment. Call it at the moment of use."""

    def variable(match: re.Match[str]) -> str:
        if not os.environ.get(match[1]):
            raise InputError(f"the config needs the environment variable {match[1]}, which is not set")
        return os.environ[match[1]]

    return re.sub(r"\$\{(\w+)\}", variable, secret.get_secret_value())
