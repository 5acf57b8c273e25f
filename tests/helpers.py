"""Small builders that the tests share."""

import hashlib
import json
import pkgutil
import shlex
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import torch
from typer.testing import CliRunner

from absa_bench import registry
from absa_bench.cli import app
from absa_bench.data.item import Item, Parse
from absa_bench.data.splits import read
from absa_bench.data.words import split_words
from absa_bench.nn import Batch
from absa_bench.nn.tokenised import load_tokenizer, tokenise, vocabulary
from absa_bench.runner.execute import remember_places
from absa_bench.runner.job import jobs, run_job
from absa_bench.runner.plan import make_plan
from absa_bench.runner.request import Request
from absa_bench.spec import CLASSES, Source
from absa_bench.suites import SUITES
from absa_bench.systems import Context

ROOT = Path(__file__).parent.parent
CPU = torch.device("cpu")
COMMAND = str(Path(sys.executable).with_name("absa-bench"))
tokenizer_of = cache(load_tokenizer)


def demo_examples(count=None):
    return read(SUITES["demo"].datasets[0].train, "train")[:count]


def example_of(text, aspect, label="positive", parse=None):
    start = text.index(aspect)
    words, span = split_words(text, start, start + len(aspect))
    return Item("test-0-0", text, start, start + len(aspect), label, words, span, text, parse=parse)


def touchpad():
    parse = Parse(("DT", "NN", "VBZ", "RB", "RB"), (2, 3, 0, 5, 3), ("det", "nsubj", "root", "advmod", "advmod"))
    return example_of("the touchpad works really well", "touchpad", parse=parse)


def build(name, encoder, **settings):
    """A model or preset under the quick recipe, freshly seeded and in evaluation mode."""
    card, preset = registry.find_model(name)
    model_class = pkgutil.resolve_name(card.target)
    parses = [example.parse for example in [*demo_examples(), touchpad()]]
    facts = {
        "encoder": encoder,
        "class_counts": (5, 2, 3),
        "tags": vocabulary(tag for parse in parses for tag in parse.tags),
        "relations": vocabulary(relation for parse in parses for relation in parse.relations),
    }
    recipe = registry.recipe_settings(card, "quick", "demo", encoder)
    torch.manual_seed(0)
    return model_class(model_class.config_class(**recipe | facts | preset.settings | settings)).eval()


def items_of(model, examples):
    return tokenise(examples, tokenizer_of(model.config.encoder), model.config)


def batch_of(model, examples):
    return Batch(items_of(model, examples), CPU)


def labels_of(examples):
    return torch.tensor([CLASSES.index(example.label) for example in examples])


def small_request(encoder, *settings, **fields):
    """One epoch of vanilla on a few demo items."""
    given = (setting.split("=") for setting in ("epochs=1", "precision=float32", *settings))
    values = {key: tuple(listed.split(",")) for key, listed in given}
    request = Request(
        "demo", models=("vanilla",), encoders=(str(encoder.vectors or encoder.folder),), seeds=1, limit=40
    )
    return replace(request, settings=values, **fields)


def train(job, progress=lambda share: None, state_path=None, stop_asked=lambda: False):
    return run_job(job, Context(report_progress=progress, state_path=state_path, stop_asked=stop_asked))


def with_splits(job, **splits):
    return replace(job, task=replace(job.task, splits=job.task.splits | splits))


def train_here(request):
    """Trains and stores a request's runs in this process, which spares starting workers."""
    plan = make_plan(request)
    if plan.downloads:
        for download in plan.downloads:
            download.fetch()
        plan = make_plan(request)
    remember_places(plan)
    runs = [train(job) for job in jobs(plan)]
    for run in runs:
        plan.store.save(run)
    return runs


def cli(line):
    return CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)


def shell(line, **options):
    """The installed command, in a fresh process."""
    return subprocess.run([COMMAND, *shlex.split(line)], capture_output=True, text=True, check=False, **options)


def table_cells(options=""):
    result = cli(f"table --format json {options}")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def pinned(mirror, path, form, content, n_items=1):
    """Puts a file in a mirror, and describes it."""
    (mirror / path).parent.mkdir(parents=True, exist_ok=True)
    (mirror / path).write_text(content, encoding="utf-8")
    return Source(path, form, n_items, hashlib.sha256((mirror / path).read_bytes()).hexdigest(), len(content))
