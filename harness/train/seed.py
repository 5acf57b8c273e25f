"""Trains one seed of one experiment. Every way of running a grid calls `train`."""

import pkgutil
import platform
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from itertools import chain, islice

import numpy as np
import pandas as pd
import torch

from absa_bench.data.item import Splits
from absa_bench.nn import Config, Model
from absa_bench.nn.tokenised import load_tokenizer, tokenise, vocabulary
from absa_bench.own_model import Code
from absa_bench.store import Record, Run, Setup
from absa_bench.train.evaluate import predict
from absa_bench.train.fit import Fitting
from absa_bench.train.hardware import device_name, make_repeatable
from absa_bench.train.state import StateFile
from absa_bench.train.weights import weight_files

LIBRARIES = ("absa-bench", "torch", "transformers", "tokenizers", "numpy")


@dataclass(frozen=True, eq=False)
class Job:
    setup: Setup
    seed: int
    target: str  # module:Class
    code: Code | None  # of a user's model
    config: Config  # without the model's own settings, whose class a worker may not be able to import yet
    splits: Splits  # with dev held out, and parsed if the model needs that
    class_counts: tuple[int, ...]  # of the whole training split
    keep_weights: bool = False


def train(job: Job, device: torch.device, progress: Callable[[float], None], saved: StateFile | None = None) -> Run:
    parses = [example.parse for example in job.splits["train"] if example.parse]
    facts = {
        "class_counts": job.class_counts,
        "tags": vocabulary(tag for parse in parses for tag in parse.tags),
        "relations": vocabulary(relation for parse in parses for relation in parse.relations),
    }
    if job.code:
        job.code.load()
    model_class = pkgutil.resolve_name(job.target)
    config = model_class.config_class(**job.setup.settings, **facts, encoder=job.config.encoder)
    # All splits at once, so that a vector file is read once.
    every_item = iter(tokenise([*chain(*job.splits.values())], load_tokenizer(config.encoder), config))
    items = {split: [*islice(every_item, len(examples))] for split, examples in job.splits.items()}
    gold = {
        split: np.array([job.setup.classes.index(example.label) for example in examples], np.int64)
        for split, examples in job.splits.items()
    }

    make_repeatable(job.seed, device)
    model: Model = model_class(config)
    n_parameters = sum(parameter.numel() for parameter in model.parameters())
    fitting = Fitting(model, items, gold, device)
    fitting.fit(job.seed, progress, saved)
    predictions = _predictions(fitting, job.splits)
    record = Record(
        **job.setup.model_dump(),
        seed=job.seed,
        n_train=len(items["train"]),
        n_dev=len(items.get("dev", [])),
        n_cut={split: sum(item.cut for item in items[split]) for split in items},
        n_predictions=len(predictions),
        n_parameters=n_parameters,
        arcs=None if not parses else "tree" if parses[0].arcs is None else "probabilities",
        curve=fitting.curve,
        selected_steps={selection: snapshot.step for selection, snapshot in fitting.selector.best.items()},
        train_steps=fitting.steps,
        train_seconds=fitting.train_seconds,
        total_seconds=fitting.seconds,
        precision=fitting.precision,
        device=device_name(device),
        threads=torch.get_num_threads(),
        versions={"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
    )
    return Run.of(record, predictions, weight_files(model) if job.keep_weights else {})


def _predictions(fitting: Fitting, splits: Splits) -> pd.DataFrame:
    """Leaves the model at its dev-selected checkpoint."""
    frames, arts = [], {}
    for selection in ("test", "dev"):
        snapshot = fitting.selector.best[selection]
        if selection in fitting.selector.restored:
            fitting.model.load_state_dict(snapshot.weights)
        if "arts" in splits and snapshot.step not in arts:
            arts[snapshot.step] = {"arts": predict(fitting.model, fitting.items["arts"], fitting.device)}
        for split, logits in (snapshot.logits | arts.get(snapshot.step, {})).items():
            columns = {
                name: pd.array([getattr(example, name) for example in splits[split]], "string")
                for name in ("id", "cluster", "unit", "slice")
            }
            labels = {"gold": fitting.gold[split].astype(np.int8), "prediction": logits.argmax(1).astype(np.int8)}
            frame = pd.DataFrame({**columns, **labels, "logits": list(logits)})
            frames.append(frame.assign(split=split, selection=selection))
    return pd.concat(frames, ignore_index=True)
