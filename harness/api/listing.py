"""`list`"""

from importlib.resources import files

import pandas as pd

from absa_bench import registry
from absa_bench.encoders import ENCODERS
from absa_bench.errors import unknown
from absa_bench.suites import SUITES

KINDS = ("models", "suites", "encoders", "studies")


def list_names(kind: str | None = None) -> pd.DataFrame:
    """A row for each model, suite, encoder and shipped study, with its `kind`, `name` and `summary`."""
    if kind not in (None, *KINDS):
        raise unknown("kind", str(kind), KINDS)
    summaries = {
        "models": {name: preset.summary for name, (_, preset) in registry.models().items()},
        "suites": {name: f"{s.summary}\n  {', '.join(registry.dataset_names(s))}" for name, s in SUITES.items()},
        "encoders": {name: repository.id for name, repository in ENCODERS.items()},
        "studies": _studies(),
    }
    rows = [
        (each, name, summary) for each in KINDS for name, summary in summaries[each].items() if kind in (None, each)
    ]
    return pd.DataFrame(rows, columns=["kind", "name", "summary"])


def _studies() -> dict[str, str]:
    """The first line of a study file says what it is."""
    studies = [file for file in files("absa_bench.studies").iterdir() if file.name.endswith(".toml")]
    return {
        file.name.removesuffix(".toml"): file.read_text("utf-8").splitlines()[0].removeprefix("# ").removesuffix(".")
        for file in sorted(studies, key=lambda file: file.name)
    }
