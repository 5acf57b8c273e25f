"""Trains one seed of one experiment. Every way of running a grid calls `train`."""

import math
import pkgutil
import platform
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from itertools import chain, islice
from time import perf_counter

import numpy as np
import pandas as pd
import torch

from absa_bench import metrics
from absa_bench.data.example import Splits
from absa_bench.errors import RunFailed
from absa_bench.nn import Batch, Config, Model
from absa_bench.nn.items import load_tokenizer, make_items, vocabulary
from absa_bench.store import Evaluation, Record, Run, Setup
from absa_bench.train.evaluate import Selector, predict
from absa_bench.train.hardware import choose_precision, device_name, make_repeatable
from absa_bench.train.update import Updater, shuffled_batches

CHECK_EVERY = 10  # updates between looks at the loss, each of which waits for the device
LIBRARIES = ("absa-bench", "torch", "transformers", "tokenizers", "numpy")


@dataclass(frozen=True, eq=False)
class Job:
    setup: Setup
    seed: int
    target: str  # module:Class
    config: Config
    splits: Splits  # with dev held out, and parsed if the model needs that
    class_counts: tuple[int, ...]  # of the whole training split


def train(job: Job, device: torch.device, progress: Callable[[float], None]) -> Run:
    training = Training(job, device)
    training.fit(progress)
    return training.result()


class Training:
    def __init__(self, job: Job, device: torch.device) -> None:
        self.started = perf_counter()
        self.job, self.device = job, device
        parses = [example.parse for example in job.splits["train"] if example.parse]
        self.config = job.config.model_copy(
            update={
                "class_counts": job.class_counts,
                "tags": vocabulary(tag for parse in parses for tag in parse.tags),
                "relations": vocabulary(relation for parse in parses for relation in parse.relations),
            }
        )
        tokenizer = load_tokenizer(self.config.encoder)
        items = iter(make_items([*chain(*job.splits.values())], tokenizer, self.config))  # one pass over a vector file
        self.items = {split: [*islice(items, len(examples))] for split, examples in job.splits.items()}
        self.gold = {
            split: np.array([job.setup.classes.index(example.label) for example in examples], np.int64)
            for split, examples in job.splits.items()
        }
        make_repeatable(job.seed, device)
        self.model: Model = pkgutil.resolve_name(job.target)(self.config)
        self.n_parameters = sum(parameter.numel() for parameter in self.model.parameters())
        self.precision = choose_precision(self.config, device)
        self.epoch_steps = math.ceil(len(self.items["train"]) / self.config.batch_size)
        self.steps = self.config.epochs * self.epoch_steps if self.n_parameters else 0
        self.selector = Selector()
        self.curve: list[Evaluation] = []
        self.train_seconds = 0.0

    def fit(self, progress: Callable[[float], None]) -> None:
        if not self.steps:
            self.evaluate(0, train_loss=None)
            return
        items, config = self.items["train"], self.config
        updater = Updater(self.model, items, self.steps, self.device, self.precision)
        losses = []
        for step, chosen in enumerate(shuffled_batches(len(items), config.batch_size, config.epochs, self.job.seed), 1):
            started = perf_counter()
            batch = Batch([items[index] for index in chosen], self.device)
            losses.append(updater.step(batch, batch.stack([self.gold["train"][chosen]], np.int64)[0]))
            due = step % (config.eval_every or self.epoch_steps) == 0 or step == self.steps
            if (due or step % CHECK_EVERY == 0) and not torch.stack(losses[-CHECK_EVERY:]).isfinite().all():
                raise RunFailed(f"the loss is not finite by update {step}. A lower lr may help")
            self.train_seconds += perf_counter() - started
            if due:
                self.evaluate(step, torch.stack(losses).mean().item())
                losses.clear()
            progress(step / self.steps)

    def evaluate(self, step: int, train_loss: float | None) -> None:
        splits: list[str] = [split for split in ("dev", "test") if split in self.items]
        logits = {split: predict(self.model, self.items[split], self.device) for split in splits}
        labels = {split: (self.gold[split], logits[split].argmax(1)) for split in splits}
        accuracy = {split: metrics.accuracy(*labels[split]) for split in splits}
        macro_f1 = {split: metrics.macro_f1(*labels[split], self.config.classes) for split in splits}
        self.curve.append(
            Evaluation(
                step=step,
                epoch=step / self.epoch_steps,
                train_loss=train_loss,
                dev_accuracy=accuracy.get("dev"),
                dev_macro_f1=macro_f1.get("dev"),
                test_accuracy=accuracy["test"],
                test_macro_f1=macro_f1["test"],
            )
        )
        if "dev" not in accuracy and step == self.steps:
            accuracy["dev"] = 0  # with no dev split, the last checkpoint stands in for the dev-selected one
        self.selector.offer(self.model, step, logits, accuracy)

    def predictions(self) -> pd.DataFrame:
        frames = []
        for selection in ("test", "dev"):
            snapshot = self.selector.best[selection]
            self.model.load_state_dict(snapshot.weights)
            if "arts" in self.items and "arts" not in snapshot.logits:  # both may have chosen one snapshot
                snapshot.logits["arts"] = predict(self.model, self.items["arts"], self.device)
            for split, logits in snapshot.logits.items():
                columns = {
                    name: pd.array([getattr(example, name) for example in self.job.splits[split]], "string")
                    for name in ("id", "cluster", "unit", "slice")
                }
                labels = {"gold": self.gold[split].astype(np.int8), "prediction": logits.argmax(1).astype(np.int8)}
                frame = pd.DataFrame({**columns, **labels, "logits": list(logits)})
                frames.append(frame.assign(split=split, selection=selection))
        return pd.concat(frames, ignore_index=True)

    def result(self) -> Run:
        predictions = self.predictions()
        parse = self.job.splits["train"][0].parse
        record = Record(
            **self.job.setup.model_dump(),
            seed=self.job.seed,
            n_train=len(self.items["train"]),
            n_dev=len(self.items.get("dev", [])),
            n_cut={split: sum(item.cut for item in items) for split, items in self.items.items()},
            n_predictions=len(predictions),
            n_parameters=self.n_parameters,
            arcs=None if parse is None else "tree" if parse.arcs is None else "probabilities",
            curve=self.curve,
            selected_steps={selection: snapshot.step for selection, snapshot in self.selector.best.items()},
            train_steps=self.steps,
            train_seconds=self.train_seconds,
            total_seconds=perf_counter() - self.started,
            precision=self.precision,
            device=device_name(self.device),
            threads=torch.get_num_threads(),
            versions={"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
        )
        return Run(record, predictions)
