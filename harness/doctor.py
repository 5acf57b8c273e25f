"""What this machine can run, and the next step for each gap. Asks no network."""

import os
import platform
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import huggingface_hub
import torch

from absa_bench import devices
from absa_bench.data.fetch import is_cached
from absa_bench.data.parsers import PARSERS
from absa_bench.devices.trial import try_devices
from absa_bench.download import cache_folder, writable_cache
from absa_bench.encoders import ENCODERS, is_at_hand
from absa_bench.errors import BenchError
from absa_bench.suites import SUITES

LIBRARIES = ("transformers", "tokenizers", "huggingface-hub", "numpy", "datasets", "stanza")
EXTRAS = ("spacy", "ray")
SWITCHES = ("HF_HUB_OFFLINE", "CUDA_VISIBLE_DEVICES")
ADDRESSES = ("ABSA_BENCH_MIRROR", "HF_ENDPOINT")  # these may hold a password, so their values are not shown


@dataclass(frozen=True)
class Finding:
    section: str
    name: str
    state: str
    next_step: str | None = None  # None if nothing is lacking


def examine() -> list[Finding]:
    return [*_versions(), *_devices(), *_cache(), *_encoders(), *_parsers(), *_data()]


def _versions() -> Iterator[Finding]:
    yield Finding("versions", "absa-bench", version("absa-bench"))
    yield Finding("versions", "python", f"{platform.python_version()} on {platform.platform()}")
    build = f"CUDA {torch.version.cuda}" if torch.version.cuda else "no CUDA"
    yield Finding("versions", "torch", f"{torch.__version__}, built with {build}")
    for name in (*LIBRARIES, *EXTRAS):
        try:
            yield Finding("versions", name, version(name))
        except PackageNotFoundError:
            target = f"'.[{name}]'" if name in EXTRAS else "."
            yield Finding("versions", name, "not installed", f"In the clone, run: pip install {target}")


def _devices() -> Iterator[Finding]:
    gpus = [device for device in devices.find_devices("auto") if device != "cpu"]
    for trial in [*try_devices(gpus), *try_devices(["cpu"])]:
        if trial.fault:
            state = f"{trial.name} cannot be used: {trial.fault}".lstrip()
            yield Finding("devices", trial.device, state, devices.next_step(trial))
            continue
        facts = [trial.name, f"trains in {devices.fastest_precision(trial.device, trial.capability)}"]
        if trial.free_memory is not None:
            facts.append(f"{trial.free_memory / 1e9:.1f} GB free")
        yield Finding("devices", trial.device, ", ".join(facts))
    for card in devices.unseen_cards():
        yield Finding("devices", card.name, f"cannot be used: {card.reason}", card.next_step)


def _cache() -> Iterator[Finding]:
    try:
        writable_cache("data")
    except BenchError:
        advice = "Set ABSA_BENCH_CACHE to a folder that you can write to."
        yield Finding("cache", "data and parses", f"{_without_home(cache_folder())} cannot be written", advice)
    else:
        yield Finding("cache", "data and parses", _without_home(cache_folder()))
    yield Finding("cache", "encoders", _without_home(huggingface_hub.constants.HF_HUB_CACHE))
    for name in (*SWITCHES, *ADDRESSES):
        if name in os.environ:
            yield Finding("cache", name, "is set" if name in ADDRESSES else f"is '{os.environ[name]}'")


def _encoders() -> Iterator[Finding]:
    for name in ENCODERS:
        if is_at_hand(name):
            yield Finding("encoders", name, "at hand")
        else:
            yield Finding("encoders", name, "not downloaded", f"absa-bench data fetch demo --encoders {name}")


def _parsers() -> Iterator[Finding]:
    """Each is loaded, since only that shows whether all of its files are there."""
    try:
        from absa_bench.data.parsers.with_stanza import StanzaParser

        yield Finding("parsers", "stanza", f"at hand: {StanzaParser(PARSERS['stanza']).name}")
    except FileNotFoundError:
        yield Finding("parsers", "stanza", "not downloaded", "absa-bench data fetch demo --parser stanza")
    except Exception as error:  # noqa: BLE001 (a broken install is what this is for)
        advice = "Delete its models (STANZA_RESOURCES_DIR) and fetch them again, or use --parser spacy."
        yield Finding("parsers", "stanza", _without_home(f"does not load: {error}"), advice)

    from absa_bench.data.parsers.with_spacy import SpacyParser

    try:
        yield Finding("parsers", "spacy", f"at hand: {SpacyParser(PARSERS['spacy']).name}")
    except BenchError as error:
        yield Finding("parsers", "spacy", "not at hand", _without_home(error))


def _data() -> Iterator[Finding]:
    for name, suite in SUITES.items():
        sources = {source for dataset in suite.datasets for source in dataset.sources}
        if missing := [source for source in sources if not is_cached(source)]:
            state = f"lacks {len(missing)} of {len(sources)} files"
            yield Finding("data", name, state, f"absa-bench data fetch {name}")
        else:
            yield Finding("data", name, "at hand")


def _without_home(text: object) -> str:
    """A bug report need not name its author's account."""
    return str(text).replace(f"{Path.home()}{os.sep}", f"~{os.sep}")
