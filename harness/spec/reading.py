"""What a user says about how their files are to be read."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the option of that name."""

    columns: Mapping[str, str] = field(default_factory=dict)  # our name -> the file's, or "" to ignore that column
    skip_bad_rows: bool = False
    encoding: str | None = None


AS_USUAL = ReadOptions()
