"""A hub id or a folder -> the files and identity of a whole model that is used as it is. Loads no weights."""

import json
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

from absa_bench.download import Download, recall
from absa_bench.encoders import HASHED_WEIGHTS, SMALL_FILES, files_in, lacking_file, needed_files, weights_in
from absa_bench.encoders.hub import Repository
from absa_bench.errors import BenchError
from absa_bench.hashing import files_digest
from absa_bench.spec import LOCAL

FOR_GENERATING = ("generation_config.json", "chat_template.*")


@dataclass(frozen=True)
class Pretrained:
    name: str  # as results carry it: a hub id, or `local:` and a folder's name
    revision: str  # the hub's commit, or a hash of a local folder
    folder: Path
    size: int  # of its weights, in bytes; 0 if they are not here and the hub does not say

    @property
    def files(self) -> list[Path]:
        return files_in(self.folder, *SMALL_FILES, *FOR_GENERATING) + weights_in(self.folder)

    @property
    def config(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / "config.json").read_bytes()))
        except (ValueError, TypeError) as error:
            raise BenchError(f"The config.json of {self.name} is damaged: {error}.") from error


class _ModelRepository(Repository):
    def advice(self, cause: str) -> str:
        return (
            f"The model {self.id} is not on this machine and cannot be downloaded: {cause}.\n"
            "Give a folder that holds it, or copy the hub's cache (HF_HOME) from a machine that has it."
        )


def find_pretrained(given: str, revision: str = "main") -> tuple[Pretrained, Download | None]:
    """Asks the network only if the model is not on disk, and then leaves its weights for later."""
    path = Path(given).expanduser().resolve()
    if path.is_dir():
        if lacking := _lacking(path):
            raise BenchError(
                f"The folder {given} has no {lacking}. Save the model and its tokenizer there, with save_pretrained()."
            )
        files = files_in(path, *SMALL_FILES, *FOR_GENERATING, *HASHED_WEIGHTS)
        hashed = _digest(tuple((file, file.stat().st_mtime_ns) for file in files))
        return Pretrained(LOCAL + path.name, hashed, path, _size(path)), None
    if not _is_hub_id(given):
        raise BenchError(f"'{given}' is neither a folder nor a hub id (owner/name).")

    repository = _ModelRepository(given, revision)
    if (config := repository.cached("config.json")) and not _lacking(config.parent):
        return Pretrained(given, config.parent.name, config.parent, _size(config.parent)), None
    _, download = repository.plan_download(lambda names: needed_files(names, *FOR_GENERATING))
    folder = repository.get("config.json").parent
    return Pretrained(given, folder.name, folder, download.size or 0), replace(download, what=f"model {given}")


def find_again(name: str, revision: str) -> tuple[Pretrained, Download | None]:
    """The very model that a stored run names."""
    if not name.startswith(LOCAL):
        return find_pretrained(name, revision)
    for place in filter(None, (recall(revision), name.removeprefix(LOCAL))):
        if Path(place).is_dir() and (found := find_pretrained(place))[0].revision == revision:
            return found
    raise BenchError(f"Cannot find {name} as the run had it. Repeat the `run` command with the folder where it lies.")


def _is_hub_id(given: str) -> bool:
    try:
        validate_repo_id(given)
    except HFValidationError:
        return False
    return "/" in given


def _lacking(folder: Path) -> str | None:
    """A stopped download leaves only some of a large model's shards."""
    weights = weights_in(folder)
    if weights and (count := weights[0].stem.partition("-of-")[2]).isdecimal() and len(weights) < int(count):
        return f"whole weights, but only {len(weights)} of {int(count)} shards"
    return lacking_file(folder)


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in weights_in(folder))


@cache
def _digest(dated: tuple[tuple[Path, int], ...]) -> str:
    """Every point of a grid asks for it, and the weights may be many gigabytes."""
    return files_digest(file for file, _ in dated)
