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
from absa_bench.checkpoints import RULES
from absa_bench.errors import RunFailed
from absa_bench.nn import Batch, Model
from absa_bench.nn.tokenised import TokenisedItem
from absa_bench.spec import TEST
from absa_bench.store import Evaluation, Training
from absa_bench.systems import Predictions
from absa_bench.systems.trained.evaluate import Checkpoints, Logits, predict
from absa_bench.systems.trained.hardware import choose_precision
from absa_bench.systems.trained.state import StateFile, random_state, set_random_state
from absa_bench.systems.trained.update import Updater, shuffled_batches

CHECK_EVERY = 10  # updates between looks at the loss, each of which waits for the device
CURVE_SPLITS = ("dev", TEST)  # predicted at every evaluation; further test sets only at the chosen checkpoints
log = logging.getLogger(__name__)


class Trainer:
    def __init__(
        self,
        model: Model,
        items: dict[str, list[TokenisedItem]],
        gold: dict[str, NDArray[np.int64]],
        device: torch.device,
        kept_rule: str | None = None,  # whose weights `model_at` will be asked for
    ) -> None:
        self.model, self.items, self.gold, self.device = model, items, gold, device
        self.precision = choose_precision(model.config, device)
        self.further_tests = [split for split in items if split not in ("train", *CURVE_SPLITS)]
        self.epoch_steps = math.ceil(len(items["train"]) / model.config.batch_size)
        self.steps = model.config.epochs * self.epoch_steps if list(model.parameters()) else 0
        # A checkpoint's weights are a whole copy of the model, so they are held only if they will be used.
        self.checkpoints = Checkpoints(with_weights=set(RULES) if self.further_tests else {kept_rule})
        self.step = 0
        self.losses: list[torch.Tensor] = []  # since the last evaluation
        self.curve: list[Evaluation] = []
        self.items_per_second = 0.0
        self.train_seconds = 0.0
        self.earlier_seconds = 0.0  # before a stop
        self.started = perf_counter()

    @property
    def seconds(self) -> float:
        return self.earlier_seconds + perf_counter() - self.started

    def fit(self, seed: int, report_progress: Callable[[float], None], state_file: StateFile | None) -> None:
        if not self.steps:
            self.model.to(self.device)
            self._evaluate()
            return
        items, config = self.items["train"], self.model.config
        updater = Updater(self.model, items, self.steps, self.device, self.precision)
        if state_file and (state := state_file.load()):
            self._resume(state, updater)
        batches = shuffled_batches(len(items), config.batch_size, config.epochs, seed)
        for indices in islice(batches, self.step, None):
            started = perf_counter()
            batch = Batch([items[index] for index in indices], self.device)
            labels = batch.stack([self.gold["train"][indices]], np.int64)[0]
            self.losses.append(updater.step(batch, labels))
            self.step += 1
            evaluation_is_due = self.step % (config.eval_every or self.epoch_steps) == 0 or self.step == self.steps
            if evaluation_is_due or self.step % CHECK_EVERY == 0:
                self._check_losses()
            self.train_seconds += perf_counter() - started
            if evaluation_is_due:
                self._evaluate()
            report_progress(self.step / self.steps)
            if state_file:
                state_file.after_update(lambda: self._state(updater))

    def predict_at_checkpoints(self) -> dict[str, dict[str, Predictions]]:
        """By rule, then by split."""
        chosen = self.checkpoints.chosen
        further: dict[int, dict[str, Logits]] = {}  # by step, since rules often agree
        for checkpoint in chosen.values():
            if checkpoint.step not in further and self.further_tests:
                self.model.load_state_dict(checkpoint.weights)
                further[checkpoint.step] = {split: self._predict(split) for split in self.further_tests}
        predictions = {}
        for rule in RULES:
            logits = chosen[rule].logits | further.get(chosen[rule].step, {})
            predictions[rule] = {split: Predictions.from_logits(rows) for split, rows in logits.items()}
        return predictions

    def model_at(self, rule: str) -> Model:
        self.model.load_state_dict(self.checkpoints.chosen[rule].weights)
        return self.model

    def account(self) -> Training:
        return Training(
            curve=self.curve,
            selected_steps={rule: self.checkpoints.chosen[rule].step for rule in RULES},
            train_steps=self.steps,
            train_seconds=self.train_seconds,
        )

    def _check_losses(self) -> None:
        if not torch.stack(self.losses[-CHECK_EVERY:]).isfinite().all():
            raise RunFailed(f"the loss is not finite by update {self.step}. A lower lr may help")

    def _predict(self, split: str) -> Logits:
        started = perf_counter()
        logits = predict(self.model, self.items[split], self.device)
        if split == TEST:
            self.items_per_second = len(logits) / (perf_counter() - started)
        return logits

    def _evaluate(self) -> None:
        logits = {split: self._predict(split) for split in CURVE_SPLITS if split in self.items}
        accuracy, macro_f1 = {}, {}
        for split, rows in logits.items():
            accuracy[split] = metrics.accuracy(self.gold[split], rows.argmax(1))
            macro_f1[split] = metrics.macro_f1(self.gold[split], rows.argmax(1), self.model.config.classes)
        self.curve.append(
            Evaluation(
                step=self.step,
                epoch=self.step / self.epoch_steps,
                train_loss=torch.stack(self.losses).mean().item() if self.losses else None,
                dev_accuracy=accuracy.get("dev"),
                dev_macro_f1=macro_f1.get("dev"),
                test_accuracy=accuracy[TEST],
                test_macro_f1=macro_f1[TEST],
            )
        )
        self.losses.clear()
        self.checkpoints.offer(self.model, self.step, logits, accuracy, is_last=self.step == self.steps)

    @property
    def _conditions(self) -> str:
        """What the two parts of a resumed run must share."""
        libraries = f"absa-bench {version('absa-bench')}, torch {version('torch')}"
        held = ", ".join(sorted(filter(None, self.checkpoints.with_weights))) or "no checkpoint"
        return f"{self.precision} on {self.device.type}, {libraries}, and the weights of {held} held"

    def _state(self, updater: Updater) -> dict[str, Any]:
        return {
            "conditions": self._conditions,
            "threads": torch.get_num_threads(),
            "random": random_state(self.device),
            "parts": [part.state_dict() for part in self._parts(updater)],
            "step": self.step,
            "losses": self.losses,
            "curve": [point.model_dump() for point in self.curve],
            "timings": (self.train_seconds, self.seconds, self.items_per_second),
        }

    def _resume(self, state: dict[str, Any], updater: Updater) -> None:
        if state["conditions"] != self._conditions:
            log.warning("A run that was begun with %s starts again, with %s.", state["conditions"], self._conditions)
            return
        torch.set_num_threads(state["threads"])  # rounding depends on it
        set_random_state(state["random"], self.device)
        for part, saved in zip(self._parts(updater), state.pop("parts"), strict=True):
            part.load_state_dict(saved)
        self.step = state["step"]
        self.losses = [loss.to(self.device) for loss in state["losses"]]
        self.curve = [Evaluation(**point) for point in state["curve"]]
        self.train_seconds, self.earlier_seconds, self.items_per_second = state["timings"]
        log.info("A run resumes at update %d of %d.", self.step, self.steps)

    def _parts(self, updater: Updater) -> list[Any]:
        return [self.model, updater.optimizer, updater.schedule, self.checkpoints]
