"""An encoder's name, hub id, folder or vector file -> its files and identity. Loads no weights."""

import json
from fnmatch import fnmatch
from pathlib import Path

from absa_bench.download import Download
from absa_bench.encoders.hub import Repository
from absa_bench.encoders.vectors import vector_width
from absa_bench.errors import BenchError, unknown
from absa_bench.hashing import files_digest
from absa_bench.spec import EncoderFiles

ENCODERS = {
    "bert": Repository("google-bert/bert-base-uncased", "86b5e0934494bd15c9632b12f734a8a67f723594"),
    "deberta": Repository("microsoft/deberta-v3-base"),
    "roberta": Repository("FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b"),
    "minilm": Repository("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"),
    "modernbert": Repository("answerdotai/ModernBERT-base", "8949b909ec900327062f0ebf497f51aef5e6f0c8"),
    "glove": Repository("stanfordnlp/glove"),
}
GLOVE_FILE, GLOVE_WIDTH = "glove.840B.300d.zip", 300
# In order of preference, whole or in shards. Not pytorch_model.generator.bin, which lies beside deberta-v3-large's.
WEIGHTS = ("model.safetensors", "model*-of-*.safetensors", "pytorch_model.bin", "pytorch_model*-of-*.bin")
HASHED_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # of a local folder; stored runs depend on these
VOCABULARIES = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model")
SMALL_FILES = (*VOCABULARIES, "config.json", "*token*.json", "merges.txt", "*.index.json")


def encoder_name(given: str) -> str:
    """The name that results carry: never a path, and the short name where there is one."""
    if given in ENCODERS:
        return given
    path = _path(given)
    if given.startswith("glove:") or path.is_file():
        return f"glove:{path.name}"
    if path.is_dir():
        return f"local:{path.resolve().name}"
    return next((name for name, known in ENCODERS.items() if known.id == given), given)


def find_encoder(given: str) -> tuple[EncoderFiles, Download | None]:
    """Asks the network only if the encoder is not on disk, and then leaves its weights for later."""
    name, path = encoder_name(given), _path(given).resolve()
    if name == "glove":
        return _published_vectors()
    if name.startswith("glove:"):
        if not path.is_file():
            raise BenchError(f"There is no vector file {_path(given)}.")
        return _vectors(name, files_digest([path]), path, vector_width(path)), None
    if name.startswith("local:"):
        if lacking := lacking_file(path):
            raise BenchError(
                f"The encoder folder {given} has no {lacking}. "
                "Save both the model and its tokenizer there, with save_pretrained()."
            )
        return read_encoder(name, files_digest(files_in(path, *SMALL_FILES, *HASHED_WEIGHTS)), path), None
    if name not in ENCODERS and (given.count("/") != 1 or given.startswith(("/", ".", "~"))):
        raise BenchError(f"{unknown('encoder', given, ENCODERS)} Or give a hub id (owner/name) or a folder.")

    repository, download = ENCODERS.get(name, Repository(given)), None
    if not (config := repository.cached("config.json")) or lacking_file(config.parent):
        _, download = repository.plan_download(needed_files)
        config = repository.get("config.json")  # a few hundred bytes, which the settings depend on
    return read_encoder(name, config.parent.name, config.parent), download


def is_at_hand(name: str) -> bool:
    """Whether a named encoder is in the hub's cache."""
    if name == "glove":
        return ENCODERS[name].cached(GLOVE_FILE) is not None
    config = ENCODERS[name].cached("config.json")
    return config is not None and is_whole(config.parent)


def is_whole(folder: Path) -> bool:
    return lacking_file(folder) is None


def read_encoder(name: str, revision: str, folder: Path) -> EncoderFiles:
    try:
        config = json.loads((folder / "config.json").read_bytes())
        return EncoderFiles(
            name=name,
            revision=revision,
            folder=folder,
            width=config.get("hidden_size") or config["dim"],  # the second names are DistilBERT's
            layers=config.get("num_hidden_layers") or config["n_layers"],
            heads=config.get("num_attention_heads") or config["n_heads"],
            positions=config["max_position_embeddings"] - 2 * ("roberta" in config["model_type"]),  # they start at 2
        )
    except (KeyError, ValueError) as error:
        raise BenchError(f"{folder / 'config.json'} does not describe a BERT-like encoder: {error!r}.") from error


def small_files(encoder: EncoderFiles) -> list[Path]:
    """The config and the tokenizer."""
    return [] if encoder.vectors else files_in(encoder.folder, *SMALL_FILES)


def weight_files(encoder: EncoderFiles) -> list[Path]:
    return weights_in(encoder.folder)


def weights_in(folder: Path) -> list[Path]:
    return next((found for pattern in WEIGHTS if (found := files_in(folder, pattern))), [])


def files_in(folder: Path, *patterns: str) -> list[Path]:
    return sorted({file for pattern in patterns for file in folder.glob(pattern)})


def _published_vectors() -> tuple[EncoderFiles, Download | None]:
    download = None
    if not (file := ENCODERS["glove"].cached(GLOVE_FILE)):
        folder, download = ENCODERS["glove"].plan_download(lambda names: _matching(names, GLOVE_FILE))
        file = folder / GLOVE_FILE
    return _vectors("glove", file.parent.name, file, GLOVE_WIDTH), download


def _vectors(name: str, revision: str, file: Path, width: int) -> EncoderFiles:
    return EncoderFiles(name=name, revision=revision, folder=file.parent, width=width, vectors=file)


def _path(given: str) -> Path:
    return Path(given.removeprefix("glove:")).expanduser()


def needed_files(names: list[str], *more: str) -> list[str]:
    """The weights come last, so that a download that has them is whole."""
    weights = next((found for pattern in WEIGHTS if (found := _matching(names, pattern))), None)
    return _matching(names, *SMALL_FILES, *more) + weights if weights else []


def _matching(names: list[str], *patterns: str) -> list[str]:
    return [name for name in names if any(fnmatch(name, pattern) for pattern in patterns)]


def lacking_file(folder: Path) -> str | None:
    for what, patterns in {"config.json": ["config.json"], "weights": WEIGHTS, "tokenizer": VOCABULARIES}.items():
        if not files_in(folder, *patterns):
            return what
    return None
