"""The training loop: updates, evaluations, and all that has to survive a stop."""

import logging
import math
from collections.abc import Callable
from importlib.metadata import version
from itertools import islice
from time import perf_counter
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from absa_bench import metrics
from absa_bench.errors import RunFailed
from absa_bench.nn import Batch, Model
from absa_bench.nn.tokenised import TokenisedItem
from absa_bench.store import Evaluation
from absa_bench.train.evaluate import Selector, predict
from absa_bench.train.hardware import choose_precision
from absa_bench.train.state import StateFile, random_state, set_random_state
from absa_bench.train.update import Updater, shuffled_batches

CHECK_EVERY = 10  # updates between looks at the loss, each of which waits for the device
log = logging.getLogger(__name__)


class Fitting:
    def __init__(
        self,
        model: Model,
        items: dict[str, list[TokenisedItem]],
        gold: dict[str, NDArray[np.int64]],
        device: torch.device,
    ) -> None:
        self.model, self.items, self.gold, self.device = model, items, gold, device
        self.precision = choose_precision(model.config, device)
        self.epoch_steps = math.ceil(len(items["train"]) / model.config.batch_size)
        self.steps = model.config.epochs * self.epoch_steps if list(model.parameters()) else 0
        self.step = 0
        self.losses: list[torch.Tensor] = []  # since the last evaluation
        self.curve: list[Evaluation] = []
        # The test-selected weights, a whole copy of the model, serve only to predict ARTS at the end.
        self.selector = Selector(restored=("dev", "test") if "arts" in items else ("dev",))
        self.train_seconds = 0.0
        self.earlier_seconds, self.started = 0.0, perf_counter()

    @property
    def seconds(self) -> float:
        return self.earlier_seconds + perf_counter() - self.started

    @property
    def arithmetic(self) -> str:
        """What the two parts of a resumed run must share."""
        return f"{self.precision} on {self.device.type}, absa-bench {version('absa-bench')}, torch {version('torch')}"

    def fit(self, seed: int, progress: Callable[[float], None], saved: StateFile | None) -> None:
        if not self.steps:
            self.evaluate()
            return
        items, config = self.items["train"], self.model.config
        updater = Updater(self.model, items, self.steps, self.device, self.precision)
        if saved and (state := saved.load()):
            self.resume(state, updater)
        for chosen in islice(shuffled_batches(len(items), config.batch_size, config.epochs, seed), self.step, None):
            started = perf_counter()
            batch = Batch([items[index] for index in chosen], self.device)
            self.losses.append(updater.step(batch, batch.stack([self.gold["train"][chosen]], np.int64)[0]))
            self.step += 1
            due = self.step % (config.eval_every or self.epoch_steps) == 0 or self.step == self.steps
            if (due or self.step % CHECK_EVERY == 0) and not torch.stack(self.losses[-CHECK_EVERY:]).isfinite().all():
                raise RunFailed(f"the loss is not finite by update {self.step}. A lower lr may help")
            self.train_seconds += perf_counter() - started
            if due:
                self.evaluate()
            progress(self.step / self.steps)
            if saved:
                saved.after_update(lambda: self.state(updater))

    def evaluate(self) -> None:
        splits: list[str] = [split for split in ("dev", "test") if split in self.items]
        logits = {split: predict(self.model, self.items[split], self.device) for split in splits}
        labels = {split: (self.gold[split], logits[split].argmax(1)) for split in splits}
        accuracy = {split: metrics.accuracy(*labels[split]) for split in splits}
        macro_f1 = {split: metrics.macro_f1(*labels[split], self.model.config.classes) for split in splits}
        self.curve.append(
            Evaluation(
                step=self.step,
                epoch=self.step / self.epoch_steps,
                train_loss=torch.stack(self.losses).mean().item() if self.losses else None,
                dev_accuracy=accuracy.get("dev"),
                dev_macro_f1=macro_f1.get("dev"),
                test_accuracy=accuracy["test"],
                test_macro_f1=macro_f1["test"],
            )
        )
        self.losses.clear()
        if "dev" not in accuracy and self.step == self.steps:
            accuracy["dev"] = 0  # with no dev split, the last checkpoint stands in for the dev-selected one
        self.selector.offer(self.model, self.step, logits, accuracy)

    def state(self, updater: Updater) -> dict[str, Any]:
        return {
            "arithmetic": self.arithmetic,
            "threads": torch.get_num_threads(),
            "random": random_state(self.device),
            "parts": [part.state_dict() for part in self._parts(updater)],
            "step": self.step,
            "losses": self.losses,
            "curve": [point.model_dump() for point in self.curve],
            "seconds": (self.train_seconds, self.seconds),
        }

    def resume(self, state: dict[str, Any], updater: Updater) -> None:
        if state["arithmetic"] != self.arithmetic:
            log.warning("A run that was begun with %s starts again, with %s.", state["arithmetic"], self.arithmetic)
            return
        torch.set_num_threads(state["threads"])  # rounding depends on it
        set_random_state(state["random"], self.device)
        for part, saved in zip(self._parts(updater), state.pop("parts"), strict=True):
            part.load_state_dict(saved)
        self.step, self.losses = state["step"], [loss.to(self.device) for loss in state["losses"]]
        self.curve = [Evaluation(**point) for point in state["curve"]]
        self.train_seconds, self.earlier_seconds = state["seconds"]
        log.info("A run resumes at update %d of %d.", self.step, self.steps)

    def _parts(self, updater: Updater) -> list[Any]:
        return [self.model, updater.optimizer, updater.schedule, self.selector]
