"""On an NVIDIA GPU: runs the GPU tests, then times a step and a grid beside the plain bf16 loop. Needs no network.

Ends with status 1 if a test fails or a target is missed.
"""

import argparse
import math
import os
import statistics
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import torch
from gpu_shared import ROOT, VOCABULARIES, Step, helpers, our_step, random_encoder
from plain import BATCH, PlainLoop
from tabulate import tabulate

from absa_bench.data.item import Splits
from absa_bench.data.splits import hold_out_dev, load_splits
from absa_bench.devices import choose_devices
from absa_bench.errors import BenchError
from absa_bench.spec import DEV_FRACTION, EncoderFiles
from absa_bench.suites import SUITES
from absa_bench.systems.trained.update import shuffled_batches

ROUNDS = 5  # in which the loops take turns, after one to warm up
EVALUATIONS = 5  # in a run
STEP_TARGET, GRID_TARGET = 1, 5


def seconds_per_step(steps: dict[str, Step], batches: list[list[int]], device: torch.device) -> dict[str, float]:
    timings: dict[str, list[float]] = {name: [] for name in steps}
    for _ in range(1 + ROUNDS):
        for name, step in steps.items():
            started = perf_counter()
            for chosen in batches:
                step(chosen)
            torch.get_device_module(device).synchronize(device)
            timings[name].append((perf_counter() - started) / len(batches))
    return {name: statistics.median(own[1:]) for name, own in timings.items()}


def plain_grid(encoder: EncoderFiles, splits: Splits, options: argparse.Namespace, device: torch.device) -> float:
    """Its shapes are fixed and its runs go in turn, so a few are timed and the rest counted."""
    started = perf_counter()
    for seed in range(1, options.plain_runs + 1):
        loop = PlainLoop(encoder, splits, device)
        batches = list(shuffled_batches(len(splits["train"]), BATCH, options.epochs, seed))
        for step, chosen in enumerate(batches, 1):
            loop.step(chosen)
            if step % _evaluation_gap(splits, options) == 0 or step == len(batches):
                loop.accuracy("dev")
                loop.accuracy("test")
    return (perf_counter() - started) * options.runs / options.plain_runs


def our_grid(encoder: EncoderFiles, splits: Splits, options: argparse.Namespace, device: torch.device) -> float:
    """The whole command, with its start and its writing."""
    settings = [f"epochs={options.epochs}", f"eval_every={_evaluation_gap(splits, options)}", "precision=bf16"]
    command = [helpers.COMMAND, "run", "--suite=demo", "--models=vanilla", f"--encoders={encoder.folder}"]
    command += [f"--seeds={options.runs}", f"--device={device}", *(f"--set={setting}" for setting in settings)]
    with TemporaryDirectory() as results:
        started = perf_counter()
        subprocess.run([*command, f"--results={results}"], check=True, stdout=subprocess.DEVNULL)
        return perf_counter() - started


def _evaluation_gap(splits: Splits, options: argparse.Namespace) -> int:
    return math.ceil(options.epochs * math.ceil(len(splits["train"]) / BATCH) / EVALUATIONS)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--runs", type=int, default=16)
    parser.add_argument("--plain-runs", type=int, default=2, help="how many of the plain loop's runs are timed")
    parser.add_argument("--epochs", type=int, default=35, help="35 make about as many updates as 5 on Laptop14")
    parser.add_argument("--layers", type=int, default=12)
    parser.add_argument("--width", type=int, default=768)
    parser.add_argument("--no-tests", action="store_true")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    os.environ["HF_HUB_OFFLINE"] = "1"
    try:
        chosen = choose_devices(options.device).usable[0]
    except BenchError as error:
        raise SystemExit(str(error)) from None
    device, missed = torch.device(chosen.device), []
    if not options.no_tests:
        tests = subprocess.run([sys.executable, "-m", "pytest", "-q", "-m", "gpu", "tests/gpu"], cwd=ROOT, check=False)
        if tests.returncode:
            missed.append("The GPU tests did not pass.")

    splits = hold_out_dev(load_splits(SUITES["demo"].datasets[0]), DEV_FRACTION)
    batches = list(shuffled_batches(len(splits["train"]), BATCH, epochs=1, seed=1))
    shape = {"num_hidden_layers": options.layers, "hidden_size": options.width, "intermediate_size": 4 * options.width}
    rows = []
    with TemporaryDirectory() as root:
        encoders = {architecture: random_encoder(architecture, Path(root), **shape) for architecture in VOCABULARIES}
        for architecture, encoder in encoders.items():
            steps = {
                "plain": PlainLoop(encoder, splits, device).step,
                "ours": our_step("vanilla", encoder, splits["train"], device),
            }
            seconds = seconds_per_step(steps, batches, device)
            print(f"Seconds a step on {architecture}: {seconds}", flush=True)  # in case the grid is cut short
            rows.append((f"A step on {architecture}", seconds["plain"], seconds["ours"], STEP_TARGET))
        del steps
        torch.cuda.empty_cache()  # the grid takes as many workers as the free memory holds
        ours, plain = (grid(encoders["bert"], splits, options, device) for grid in (our_grid, plain_grid))
        rows.append((f"{options.runs} runs on bert", plain, ours, GRID_TARGET))

    print(f"{chosen.name}, torch {torch.__version__}, {options.layers} layers of width {options.width}")
    table = [(what, plain, ours, plain / ours, target) for what, plain, ours, target in rows]
    headings = ["", "Plain loop, s", "Ours, s", "Speed / plain", "Target"]
    print(tabulate(table, headings, tablefmt="pipe", floatfmt=".3g"))
    missed += [f"{what} misses its target." for what, _, _, speed, target in table if speed < target]
    if missed:
        raise SystemExit("\n".join(missed))


if __name__ == "__main__":
    main()
