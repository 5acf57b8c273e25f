"""An encoder's name, hub id or folder -> its files and identity. Loads no weights."""

import json
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import huggingface_hub as hub

from absa_bench.download import PROBE_SECONDS, Download, no_answer
from absa_bench.errors import BenchError, unknown
from absa_bench.hashing import files_digest
from absa_bench.spec import Checkpoint

WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # in order of preference
VOCABULARIES = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model")
SMALL_FILES = (*VOCABULARIES, "config.json", "*token*.json", "merges.txt", "*.index.json")


@dataclass(frozen=True)
class Repository:
    id: str
    revision: str = "main"  # whichever commit it names is recorded and hashed
    size: int | None = None
    shape: tuple[int, int, int, int] | None = None  # width, layers, heads, positions


BASE_SHAPE = (768, 12, 12, 512)
ENCODERS = {
    "bert": Repository(
        "google-bert/bert-base-uncased", "86b5e0934494bd15c9632b12f734a8a67f723594", 441_000_000, BASE_SHAPE
    ),
    "deberta": Repository("microsoft/deberta-v3-base", shape=BASE_SHAPE),
    "roberta": Repository(
        "FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b", 502_000_000, BASE_SHAPE
    ),
    "minilm": Repository(
        "sentence-transformers/all-MiniLM-L6-v2",
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        92_000_000,
        (384, 6, 12, 512),
    ),
}


def encoder_name(given: str) -> str:
    """The name that results carry: never a path, and the short name where there is one."""
    if given in ENCODERS:
        return given
    if (folder := Path(given).expanduser()).is_dir():
        return f"local:{folder.resolve().name}"
    return next((name for name, known in ENCODERS.items() if known.id == given), given)


def find_encoder(given: str) -> tuple[Checkpoint, Download | None]:
    """Asks the network only if the encoder is not on disk, and then leaves its weights for later."""
    name = encoder_name(given)
    folder = Path(given).expanduser().resolve()
    if name.startswith("local:"):
        if lacking := _lacking(folder):
            raise BenchError(
                f"The encoder folder {given} has no {lacking}. "
                "Save both the model and its tokenizer there, with save_pretrained()."
            )
        files = {path for pattern in (*SMALL_FILES, *WEIGHTS) for path in folder.glob(pattern)}
        return _checkpoint(name, files_digest(files), folder, _shape(folder)), None
    if name not in ENCODERS and (given.count("/") != 1 or given.startswith(("/", ".", "~"))):
        raise BenchError(f"{unknown('encoder', given, ENCODERS)} Or give a hub id (owner/name) or a folder.")

    repository = ENCODERS.get(name, Repository(given))
    try:
        cached = hub.try_to_load_from_cache(repository.id, "config.json", revision=repository.revision)
    except ValueError as error:
        raise BenchError(f"The encoder '{given}' is neither a folder nor a valid hub id.") from error
    if isinstance(cached, str) and not _lacking(folder := Path(cached).parent):
        return _checkpoint(name, folder.name, folder, _shape(folder)), None
    return _find_on_hub(name, repository)


def _find_on_hub(name: str, repository: Repository) -> tuple[Checkpoint, Download]:
    def unavailable(cause: str) -> BenchError:
        return BenchError(
            f"The encoder '{name}' ({repository.id}) is not on this machine and cannot be downloaded: "
            f"{cause}.\nRun `absa-bench data fetch SUITE --encoders {name}` where the hub can be reached "
            "and copy its cache (HF_HOME), or give --encoders a folder or another encoder."
        )

    def get(file: str) -> Path:
        return Path(hub.hf_hub_download(repository.id, file, revision=repository.revision))

    if hub.constants.HF_HUB_OFFLINE:
        raise unavailable("HF_HUB_OFFLINE is set")
    if cause := no_answer(hub.constants.ENDPOINT):
        raise unavailable(f"{hub.constants.ENDPOINT} does not answer ({cause})")
    try:
        info = hub.model_info(
            repository.id, revision=repository.revision, files_metadata=True, timeout=3 * PROBE_SECONDS
        )
        shape = repository.shape or _shape(get("config.json").parent)
    except BenchError:
        raise
    except Exception as error:  # the hub's client raises its own errors and its HTTP library's
        raise unavailable(_first_line(error)) from error

    sizes = {file.rfilename: file.size for file in info.siblings or [] if "/" not in file.rfilename}
    weights = next((found for pattern in WEIGHTS if (found := _matching(sizes, pattern))), None)
    if not weights or not info.sha:
        raise unavailable("the repository holds no PyTorch weights")
    files = _matching(sizes, *SMALL_FILES) + weights  # weights last: with them, the download is whole
    root = Path(hub.constants.HF_HUB_CACHE) / f"models--{repository.id.replace('/', '--')}"

    def fetch() -> None:
        try:
            for file in files:
                get(file)
        except Exception as error:
            raise unavailable(_first_line(error)) from error

    size = sum(sizes[file] or 0 for file in files) or repository.size
    checkpoint = _checkpoint(name, info.sha, root / "snapshots" / info.sha, shape)
    return checkpoint, Download(f"encoder {repository.id}", size, fetch)


def _first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")


def _matching(names: dict[str, Any], *patterns: str) -> list[str]:
    return [name for name in names if any(fnmatch(name, pattern) for pattern in patterns)]


def _lacking(folder: Path) -> str | None:
    for what, patterns in {"config.json": ["config.json"], "weights": WEIGHTS, "tokenizer": VOCABULARIES}.items():
        if not any(any(folder.glob(pattern)) for pattern in patterns):
            return what
    return None


def _shape(folder: Path) -> tuple[int, int, int, int]:
    try:
        config = json.loads((folder / "config.json").read_bytes())
        return (
            config.get("hidden_size") or config["dim"],  # the second names are DistilBERT's
            config.get("num_hidden_layers") or config["n_layers"],
            config.get("num_attention_heads") or config["n_heads"],
            config["max_position_embeddings"] - 2 * ("roberta" in config["model_type"]),  # they start at 2
        )
    except (KeyError, ValueError) as error:
        raise BenchError(f"{folder / 'config.json'} does not describe a BERT-like encoder: {error!r}.") from error


def _checkpoint(name: str, revision: str, folder: Path, shape: tuple[int, int, int, int]) -> Checkpoint:
    width, layers, heads, positions = shape
    return Checkpoint(
        name=name, revision=revision, folder=folder, width=width, layers=layers, heads=heads, positions=positions
    )
