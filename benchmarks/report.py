"""`report` on 7 models, 6 data sets and 5 seeds: the time to write it, its size, and how fast its filters answer."""

import argparse
import json
import resource
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from commands import COMMAND, make_up, measure
from playwright.sync_api import sync_playwright

MODELS, EPOCHS = 7, 30
FILTERS = {"slice": "mixed", "label": "neutral", "text": "the", "right": "model-1", "wrong": "model-0"}
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# From the change of a control until the frame that shows its result has been painted.
TIME_A_FILTER = """async ([name, value]) => {
    const control = document.querySelector(`#items [name=${name}]`);
    const started = performance.now();
    control.value = value;
    control.dispatchEvent(new Event("input", { bubbles: true }));
    await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
    return performance.now() - started;
}"""


def add_curves(results: Path) -> None:
    """As long as those of GHI's paper recipe."""
    generator = np.random.default_rng(0)
    names = ("train_loss", "dev_accuracy", "dev_macro_f1", "test_accuracy", "test_macro_f1")
    for file in results.rglob("run.json"):
        curve = [
            {"step": epoch, "epoch": epoch} | {name: generator.uniform(60, 90) for name in names}
            for epoch in range(1, EPOCHS + 1)
        ]
        training = {"curve": curve, "train_steps": EPOCHS, "selected_steps": {"dev": 1, "test": 1, "last": EPOCHS}}
        file.write_text(json.dumps(json.loads(file.read_bytes()) | training))


def time_filters(file: Path) -> list[float]:
    """On each data set, each filter is set and then cleared. In milliseconds."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page()
        page.goto(f"{file.as_uri()}#view=items")
        times = []
        for dataset in page.locator("#items [name=data] option").all_inner_texts():
            steps = [("data", dataset), *FILTERS.items(), *((name, "all" * (name == "slice")) for name in FILTERS)]
            times += [page.evaluate(TIME_A_FILTER, step) for step in steps]
        return times


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with TemporaryDirectory() as folder:
        first, results, file = (Path(folder, name) for name in ("first", "results", "report.html"))
        measure(COMMAND, "run", "--suite", "main", "--models", "majority", "--results", first)
        make_up(first, results, MODELS)
        add_curves(results)
        before = processor_seconds()
        done = measure(
            COMMAND, "report", "--results", results, "--baseline", "model-0", "--output", file, results=results
        )
        print(f"{len(done.records)} runs: {done.seconds:.1f} s, with {processor_seconds() - before:.1f} s on a core")
        print(f"{file.stat().st_size / 1e6:.2f} MB", flush=True)
        times = time_filters(file)
        print(f"{len(times)} changes of a filter: median {np.median(times):.0f} ms, slowest {max(times):.0f} ms")


if __name__ == "__main__":
    main()
