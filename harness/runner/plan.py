"""A checked request: what has to be downloaded, and which runs are still to be trained."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib.util import find_spec

from absa_bench import registry
from absa_bench.data.fetch import missing_data
from absa_bench.data.item import Splits
from absa_bench.data.parsers import Parser, find_parser, split_parser_name
from absa_bench.data.splits import OwnDataset, hold_out_dev, load_splits, split_digest
from absa_bench.download import Download, remember
from absa_bench.errors import BenchError, Problems
from absa_bench.hashing import digest
from absa_bench.runner.grid import Experiment, Grid, expand
from absa_bench.runner.own import OwnCard, own_dataset, try_model
from absa_bench.runner.request import Request, parse_seeds, parse_shard
from absa_bench.spec import Config, Dataset, Suite, own_suite
from absa_bench.store import Setup, Store
from absa_bench.train.hardware import find_devices
from absa_bench.train.seed import Job


@dataclass(frozen=True)
class Plan:
    request: Request
    suite: Suite
    grid: Grid
    seeds: list[int]
    devices: list[str]
    parser: Parser | None
    downloads: list[Download]
    # In step with the grid's experiments. None until the data and the parser are here to be hashed.
    setups: list[Setup] | None = None
    fetch_only: bool = False
    fetch_parser: bool = False

    def again(self) -> "Plan":
        """After its downloads. A user's files are not read twice."""
        return make_plan(self.request, fetch_only=self.fetch_only, fetch_parser=self.fetch_parser, suite=self.suite)

    @property
    def store(self) -> Store:
        return Store(self.request.results)

    @property
    def runs(self) -> list[tuple[Experiment, Setup | None, int]]:
        """This shard's, whatever is stored. Seed by seed, so that a partial table is an even one."""
        setups: list[Setup | None] = [*self.setups] if self.setups else [None] * len(self.grid.experiments)
        pairs = zip(self.grid.experiments, setups, strict=True)
        every = [(experiment, setup, seed) for experiment, setup in pairs for seed in self.seeds]
        index, count = parse_shard(self.request.shard or "1/1")
        return sorted(every[index - 1 :: count], key=lambda run: self.seeds.index(run[2]))

    @cached_property
    def missing(self) -> list[tuple[Experiment, Setup | None, int]]:
        """The runs that are not known to be stored."""
        return [
            (experiment, setup, seed)
            for experiment, setup, seed in self.runs
            if not (setup and self.store.has(setup, seed, weights=self.request.keep_weights))
        ]


def make_plan(
    request: Request, *, fetch_only: bool = False, fetch_parser: bool = False, suite: Suite | None = None
) -> Plan:
    """Raises one BenchError that lists everything wrong with the request."""
    problems = Problems()
    seeds, devices, parser, data = [], [], None, None
    with problems.caught():
        suite = suite or _suite(request)
    if suite and not (request.models or suite.models or fetch_only):
        problems.add(f"Name the models to train with --models. Choose from: {', '.join(registry.models())}.")
    with problems.caught():
        seeds = parse_seeds(request.seeds if request.seeds is not None else str(suite.seeds if suite else 1))
    with problems.caught():
        devices = find_devices("auto" if request.ray and request.device == "cuda" else request.device)
    with problems.caught():
        parse_shard(request.shard or "1/1")
    if request.ray and find_spec("ray") is None:
        problems.add("--ray needs Ray. In the clone, run: pip install '.[ray]'")
    for option in ("limit", "workers", "threads"):
        if (value := getattr(request, option)) is not None and value < 1:
            problems.add(f"--{option} must be at least 1, not {value}.")
    if not fetch_only:
        with problems.caught():
            Store(request.results).check_writable()
    grid = expand(request, suite, problems)
    with problems.caught():
        data = missing_data(s for each in grid.datasets if not isinstance(each, OwnDataset) for s in each.sources)
    with problems.caught():
        split_parser_name(request.parser)
        parser = find_parser(request.parser) if grid.needs_parser or fetch_parser else None
    problems.raise_any()
    assert suite

    hashed = [item for item in (data, parser) if isinstance(item, Download)]
    ready = None if isinstance(parser, Download) else parser
    plan = Plan(request, suite, grid, seeds, devices, ready, hashed + grid.downloads, None, fetch_only, fetch_parser)
    return plan if hashed else replace(plan, setups=[_setup(plan, each) for each in grid.experiments])


def _suite(request: Request) -> Suite:
    if request.has_files and request.suite:
        raise BenchError("Give either --suite, or your own data with --train, --test and their options.")
    return own_suite(own_dataset(request)) if request.has_files else registry.find_suite(request.suite or "main")


def try_own_models(plan: Plan) -> None:
    """Each of a user's models, in each of its settings, once its encoder is here."""
    problems = Problems()
    waiting = [] if plan.grid.downloads else [experiment for experiment, *_ in plan.missing]
    for each in {(experiment.name, experiment.config.encoder): experiment for experiment in waiting}.values():
        if isinstance(each.card, OwnCard):
            with problems.caught():
                try_model(each.card, each.config, len(each.dataset.classes), parsed=each.parses is not None)
    problems.raise_any()


def jobs(plan: Plan) -> Iterator[Job]:
    """The missing runs of a plan that has nothing left to download. Parses what is not parsed yet."""
    if plan.request.keep_weights:
        _remember_names(plan)
    parsed = cache(lambda dataset: parsed_splits(plan, dataset))
    for experiment, setup, seed in plan.missing:
        assert setup
        if experiment.parses == "parser":
            splits = parsed(experiment.dataset)
        else:
            splits = _splits(experiment.dataset, plan.request.limit, keep_parses=experiment.parses == "file")
        counts = tuple(sum(item.label == name for item in splits["train"]) for name in setup.classes)
        held_out = hold_out_dev(splits, experiment.config.dev_fraction)
        card, config = experiment.card, Config(**{key: getattr(experiment.config, key) for key in Config.model_fields})
        code = card.code if isinstance(card, OwnCard) else None
        yield Job(setup, seed, card.target, code, config, held_out, counts, plan.request.keep_weights)


def _remember_names(plan: Plan) -> None:
    """So that `predict` finds the same model, parser and vectors."""
    for card in (experiment.card for experiment in plan.grid.experiments):
        if isinstance(card, OwnCard):
            remember(card.code.digest, str(card.code.root))
    if plan.parser:
        remember(plan.parser.revision, plan.request.parser)
    for encoder in {experiment.config.encoder for experiment in plan.grid.experiments}:
        if encoder and encoder.vectors and encoder.name != "glove":
            remember(encoder.revision, str(encoder.vectors))


def parsed_splits(plan: Plan, dataset: Dataset) -> Splits:
    from absa_bench.data.parse import with_parses  # loads `datasets`, which takes a second

    assert plan.parser
    splits = _splits(dataset, plan.request.limit, keep_parses=False)
    return {split: with_parses(items, plan.parser) for split, items in splits.items()}


@cache
def _splits(dataset: Dataset, limit: int | None, *, keep_parses: bool) -> Splits:
    splits = load_splits(dataset, limit)
    return splits if keep_parses else {name: [replace(e, parse=None) for e in rows] for name, rows in splits.items()}


@cache
def _data_hashes(dataset: Dataset, limit: int | None, keep_parses: bool, dev_fraction: float) -> dict[str, str]:
    splits = hold_out_dev(_splits(dataset, limit, keep_parses=keep_parses), dev_fraction)
    return {split: split_digest(items) for split, items in splits.items()}


def _setup(plan: Plan, experiment: Experiment) -> Setup:
    card, config, dataset, limit = experiment.card, experiment.config, experiment.dataset, plan.request.limit
    parser = plan.parser if experiment.parses == "parser" else None
    identity = {
        "model": card.name,
        "model_version": card.version,
        "dataset": dataset.name,
        "variant": dataset.variant,
        "encoder_revision": config.encoder and config.encoder.revision,
        "parser_revision": parser and parser.revision,
        "classes": dataset.classes,
        "limit": limit,
        "data_hashes": _data_hashes(dataset, limit, experiment.parses == "file", config.dev_fraction),
    }
    identity |= {"model_source": card.code.digest} if isinstance(card, OwnCard) else {}
    return Setup.model_validate(
        identity
        | {
            "fingerprint": digest(identity | {"settings": config.model_dump(mode="json", exclude_defaults=True)}),
            "deterministic": card.deterministic,
            "preset": experiment.preset,
            "recipe": experiment.recipe,
            "encoder": config.encoder and config.encoder.name,
            "parser": parser.name if parser else experiment.parses,
            "settings": config.model_dump(mode="json"),
            "changes": experiment.changes,
            "source_hashes": {source.path: source.sha256 for source in dataset.sources if source.sha256},
        }
    )
