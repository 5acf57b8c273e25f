"""`--rename`, of `table` and `plot`."""

import logging
import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator

from absa_bench import registry
from absa_bench.analysis.cells import OVERALL
from absa_bench.analysis.naming import is_named
from absa_bench.analysis.runs import Stored
from absa_bench.api.options import as_list
from absa_bench.errors import BenchError

RENAME = re.compile(r"([^=]+?(?:\s+\w+=[^=\s]+)*)=(\s*\S.*)")
log = logging.getLogger(__name__)


def _as_renames(given: Any) -> Any:
    """OLD may name a row by its settings, as in 'ghi top_k=2=K=2'."""
    if isinstance(given, Mapping):
        return given
    matches = [(text, RENAME.fullmatch(text)) for text in as_list(given)]
    if wrong := [text for text, match in matches if not match]:
        raise BenchError(f"Cannot read --rename '{wrong[0]}'. Write OLD=NEW.")
    return {match[1].strip(): match[2].strip() for _, match in matches if match}


Renames = Annotated[dict[str, str], BeforeValidator(_as_renames)]


def warn_of_idle_renames(renames: Mapping[str, str], stored: Stored) -> None:
    experiments = [*(run.record for run in stored.runs), *stored.failures]
    names = {OVERALL, *(each.encoder for each in experiments), *(suite.name for suite in stored.suites)}
    names |= {name for suite in stored.suites for name in registry.dataset_names(suite)}
    for old in renames:
        if old not in names and not any(is_named(each, old) for each in experiments):
            log.warning("--rename changes nothing for '%s': it is no model, encoder or data set of these runs.", old)
