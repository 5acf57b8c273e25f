"""Whole commands: a grid against the plain loop, what is not training, memory, and growth with the data."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from plain import fetched

from absa_bench.store.edits import ANSWERS_SEAL, SEAL, seal

COMMAND = str(Path(sys.executable).with_name("absa-bench"))
LAPTOP = "--suite main --datasets laptop14 --recipe quick"


class Measured(NamedTuple):
    seconds: float
    gigabytes: float  # the peak of its largest process
    records: list[dict[str, Any]]


def measure(*command: object, results: Path | None = None) -> Measured:
    started = perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {command}")
    seconds, unit = perf_counter() - started, 1 if sys.platform == "darwin" else 1024
    records = [json.loads(file.read_bytes()) for file in results.rglob("run.json")] if results else []
    return Measured(seconds, usage.ru_maxrss * unit / 1e9, records)


def run(options: str) -> Measured:
    with TemporaryDirectory() as results:
        return measure(COMMAND, "run", *options.split(), "--results", results, results=Path(results))


def grid(options: argparse.Namespace) -> None:
    """Four seeds in float32, side by side, against the plain loop training them in turn on all cores."""
    fetched(options.encoder)
    shared = f"--encoders {options.encoder} --set epochs={options.epochs} --set precision=float32"
    ours = run(f"{LAPTOP} --models vanilla --seeds 4 {shared}")
    loop = (sys.executable, Path(__file__).with_name("plain.py"), "--encoder", options.encoder)
    start, timed = (measure(*loop, "--epochs", options.epochs, "--seeds", n).seconds for n in (0, options.plain_seeds))
    plain = start + (timed - start) * 4 / options.plain_seeds  # its shapes are fixed, so every seed costs the same
    print(
        f"Plain loop {plain:.0f} s ({timed:.0f} s timed), ours {ours.seconds:.0f} s: {plain / ours.seconds:.2f} times"
    )


def overhead(options: argparse.Namespace) -> None:
    """The share of a quick run that is start-up, evaluation and checkpoints."""
    datasets = f"--datasets {options.datasets}" if options.datasets else ""
    done = run(
        f"--suite main --recipe quick --models vanilla --seeds 1 --workers 1 --encoders {options.encoder} {datasets}"
    )
    updates = sum(record["train_seconds"] for record in done.records)
    print(f"{done.seconds:.0f} s, of which {1 - updates / done.seconds:.1%} is not updates")


def memory(options: argparse.Namespace) -> None:
    """The peak of a short run with each model. It evaluates often, so that it holds a checkpoint."""
    for model in options.models.split(","):
        settings = "--limit 100 --set epochs=1 --set eval_every=2"
        done = run(f"{LAPTOP} --models {model} --encoders {options.encoder} --seeds 1 {settings}")
        print(f"{model}: {done.gigabytes:.2f} GB")


def scale(options: argparse.Namespace) -> None:
    """One epoch on 130 items of each of MAMS's splits, and on 1,300."""
    settings = f"--suite main --datasets mams --recipe quick --models vanilla --encoders {options.encoder} --seeds 1"
    small, large = (run(f"{settings} --set epochs=1 --limit {limit}") for limit in (130, 1300))
    ratio = large.records[0]["total_seconds"] / small.records[0]["total_seconds"]
    print(f"Ten times the data: {ratio:.1f} times the run's time, {small.gigabytes:.2f} -> {large.gigabytes:.2f} GB")


def table(options: argparse.Namespace) -> None:
    """`table` on made-up runs of `main`, 5 seeds each: 6 models, bare and with intervals and tests; and 100, bare."""
    with TemporaryDirectory() as folder:
        first, few, many = (Path(folder, name) for name in ("first", "few", "many"))
        measure(COMMAND, "run", "--suite", "main", "--models", "majority", "--results", first)
        make_up(first, few, models=6)
        make_up(first, many, models=100)
        for results, more in ((few, ""), (few, "--intervals --baseline model-0"), (many, "")):
            done = measure(COMMAND, "table", "--results", results, *more.split(), results=results)
            print(f"{len(done.records)} runs {more}: {done.seconds:.1f} s")


def make_up(source: Path, target: Path, models: int) -> None:
    """Copies of each run under other names, with a random quarter of the predictions wrong."""
    generator = np.random.default_rng(0)
    for file in source.rglob("run.json"):
        record, frame = json.loads(file.read_bytes()), pd.read_parquet(file.with_name("predictions.parquet"))
        del record[ANSWERS_SEAL]
        for index in range(models):
            own = {"model": f"model-{index}", "fingerprint": f"{record['fingerprint']}{index}", "deterministic": False}
            (copy := target.joinpath(own["model"], record["dataset"], own["fingerprint"], file.parent.name)).mkdir(
                parents=True
            )
            (copy / "run.json").write_text(json.dumps(record | own | {SEAL: seal(record | own)}))
            wrong = generator.random(len(frame)) < 0.25
            frame.assign(prediction=(frame["gold"] + wrong) % 3).to_parquet(copy / "predictions.parquet")


def main() -> None:
    jobs = {job.__name__: job for job in (grid, overhead, memory, scale, table)}
    listing = "\n".join(f"{name}: {job.__doc__}" for name, job in jobs.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=listing, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--encoder", default="minilm")
    parser.add_argument("--epochs", type=int, default=5, help="for grid")
    parser.add_argument("--plain-seeds", type=int, default=4, help="for grid: time so many, and scale them to four")
    parser.add_argument("--datasets", help="for overhead")
    parser.add_argument("--models", default="vanilla,ghi,mambaforgcn,dagcn,textgt,mlfm", help="for memory")
    options = parser.parse_args()
    jobs[options.job](options)


if __name__ == "__main__":
    main()
