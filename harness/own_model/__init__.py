"""A user's `module:Class`: its source files, read once, so that what is hashed is just what runs, on any machine."""

from absa_bench.own_model.code import Code, is_own, read_code, target_name
from absa_bench.own_model.versions import find_version, is_current, is_version, remember_code
from absa_bench.own_model.watching import only_hashed_imports, watch_imports

__all__ = [
    "Code",
    "find_version",
    "is_current",
    "is_own",
    "is_version",
    "only_hashed_imports",
    "read_code",
    "remember_code",
    "target_name",
    "watch_imports",
]
