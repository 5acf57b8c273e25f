"""A checked request: what has to be downloaded, and which runs are still to be trained."""

from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import find_spec
from typing import NamedTuple

from absa_bench import registry
from absa_bench.data.fetch import is_cached, missing_data
from absa_bench.data.parsers import Parser, find_parser, split_parser_name
from absa_bench.data.splits import OwnDataset, load_splits
from absa_bench.devices import Choice, choose_devices, find_devices
from absa_bench.devices.trial import Trial
from absa_bench.download import Download
from absa_bench.errors import BenchError, Problems, unknown
from absa_bench.own_model import Code, is_version
from absa_bench.runner import experiments
from absa_bench.runner.grid import Grid, GridPoint, expand
from absa_bench.runner.own_data import own_dataset
from absa_bench.runner.request import Request, seed_numbers
from absa_bench.spec import TEST, Dataset, Suite, own_suite
from absa_bench.store import Experiment, Run, Store

MOST_RUNS = 100_000
ONLY_SEED = 1  # of a system that runs once


class PlannedRun(NamedTuple):
    point: GridPoint
    experiment: Experiment
    seed: int


class Needs(NamedTuple):
    """What a stored run must hold to answer a request."""

    test_set: str
    weights: bool

    def lacking(self, planned: Experiment, stored: Run) -> str | None:
        stored_hash = stored.record.data_hashes.get(self.test_set)
        # Format 1 hashed its test sets into the fingerprint by which the run was found.
        if stored_hash is None or (stored.record.format > 1 and stored_hash != planned.data_hashes[self.test_set]):
            return f"predictions for `{self.test_set}`"
        if self.weights and not stored.weights_folder:
            return "weights"
        return None

    def are_met(self, store: Store, planned: Experiment, seed: int) -> bool:
        return any(self.lacking(planned, run) is None for run in store.runs_of(planned, seed))


@dataclass(frozen=True)
class Plan:
    request: Request
    suite: Suite
    datasets: list[Dataset]
    grid: Grid
    experiments: list[Experiment]  # in step with the grid's points
    identified: bool  # whether they have their fingerprints, which takes the data and the parser
    seeds: list[int]
    devices: list[str]  # as torch lists them
    parser: Parser | None
    downloads: list[Download]
    notes: list[str]

    @property
    def store(self) -> Store:
        return Store(self.request.results)

    @property
    def needs(self) -> Needs:
        return Needs(self.suite.test_set, self.request.keep_weights)

    @cached_property
    def hardware(self) -> Choice:
        """The devices that work. Trying a GPU takes seconds, so it waits until there is something to train."""
        if self.request.ray:  # the nodes have their own
            return Choice([Trial(device=device) for device in self.devices], notes=[])
        return choose_devices(self.request.device)

    def seeds_of(self, point: GridPoint) -> list[int]:
        return [ONLY_SEED] if point.system.runs_once(point.config) else self.seeds

    @cached_property
    def runs_of_all_shards(self) -> list[PlannedRun]:
        pairs = zip(self.grid.points, self.experiments, strict=True)
        return [PlannedRun(point, experiment, seed) for point, experiment in pairs for seed in self.seeds_of(point)]

    @cached_property
    def runs(self) -> list[PlannedRun]:
        """This shard's, whatever is stored. Seed by seed, so that a partial table is an even one."""
        index, count = self.request.shard or (1, 1)
        place = {seed: position for position, seed in enumerate(self.seeds)}
        return sorted(self.runs_of_all_shards[index - 1 :: count], key=lambda run: place.get(run.seed, 0))

    @cached_property
    def missing(self) -> list[PlannedRun]:
        """The runs that are not known to be stored."""
        if not self.identified:
            return self.runs
        return [run for run in self.runs if not self.needs.are_met(self.store, run.experiment, run.seed)]

    def narrowed(self, run: PlannedRun) -> PlannedRun:
        """A server costs money, so it gets only the standard test set, the suite's, and those that its run had."""
        point, experiment, seed = run
        if not point.system.requests_per_item():
            return run
        stored = self.store.runs_of(experiment, seed) if self.identified else []
        wanted = {"train", "dev", TEST, self.suite.test_set, *(split for each in stored for split in each.splits)}
        hashes = {split: hashed for split, hashed in experiment.data_hashes.items() if split in wanted}
        point = replace(point, dataset=point.dataset.with_test_sets(wanted))
        return PlannedRun(point, experiment.model_copy(update={"data_hashes": hashes}), seed)


def make_plan(
    request: Request, *, suite: Suite | None = None, fetch_only: bool = False, fetch_parser: bool = False
) -> Plan:
    """Raises one BenchError that lists everything wrong with the request.

    `suite` is that of an earlier plan for the same request, and spares reading a user's files twice.
    """
    problems = Problems()
    seeds, devices, parser, data = [], [], None, None
    with problems.caught():
        suite = suite or _find_suite(request)
    models = _model_names(request, suite, problems)
    if suite and not (models or fetch_only):
        problems.add(f"Name the models to train with --models. Choose from: {', '.join(registry.models())}.")
    with problems.caught():
        usual_seeds = suite.seeds if suite else 1
        seeds = seed_numbers(usual_seeds if request.seeds is None else request.seeds)
    with problems.caught():
        devices = find_devices("auto" if request.ray and request.device == "cuda" else request.device)
    _check_options(request, problems)
    if not fetch_only:
        with problems.caught():
            Store(request.results).check_writable()

    datasets = _find_datasets(request, suite, problems) if suite else []
    notes: list[str] = []
    if suite and not fetch_only:
        datasets, notes = _without_unreachable_tests(datasets, suite)
    grid = expand(request, models, datasets, _recipe(request, suite, problems), problems)
    if (runs := len(grid.points) * len(seeds)) > MOST_RUNS:
        problems.add(f"This grid has {runs:,} runs, and one command takes at most {MOST_RUNS:,}. Give fewer --seeds.")
    with problems.caught():
        data = _missing_data(datasets)
    with problems.caught():
        split_parser_name(request.parser)
        parser = find_parser(request.parser) if grid.needs_parser or fetch_parser else None
    problems.raise_any()
    assert suite

    to_hash = [item for item in (data, parser) if isinstance(item, Download)]
    ready_parser = None if isinstance(parser, Download) else parser
    return Plan(
        request=request,
        suite=suite,
        datasets=datasets,
        grid=grid,
        experiments=_experiments(grid, request, ready_parser, identified=not to_hash),
        identified=not to_hash,
        seeds=seeds,
        devices=devices,
        parser=ready_parser,
        downloads=to_hash + grid.downloads,
        notes=grid.notes + notes,
    )


def try_systems(plan: Plan) -> Plan:
    """Tries each system that has runs to do, in each of its settings, once the encoders are here.

    Returns the plan with the hashes brought up to date, since a user's model may import more of their files as it runs.
    """
    if plan.grid.downloads:
        return plan
    points = {(run.point.name, run.point.config.encoder): run.point for run in plan.missing}
    problems = Problems()
    for point in points.values():
        with problems.caught():
            point.system.try_out(point.config, len(point.dataset.classes))
            point.system.check_classes(point.config, point.dataset.classes)
            if isinstance(point.dataset, OwnDataset):
                splits = load_splits(point.dataset, plan.request.limit)
                point.system.check_items(point.config, [item for items in splits.values() for item in items])
    problems.raise_any()
    if not any(point.system.code for point in points.values()):
        return plan
    return replace(plan, experiments=_experiments(plan.grid, plan.request, plan.parser, identified=plan.identified))


def _experiments(grid: Grid, request: Request, parser: Parser | None, *, identified: bool) -> list[Experiment]:
    codes = {point.card.name: point.system.code for point in grid.points if point.system.code}
    sources = {name: _source(code, Store(request.results)) for name, code in codes.items()}
    described = [experiments.describe(point, request, parser, sources.get(point.card.name)) for point in grid.points]
    return list(map(experiments.identify, grid.points, described)) if identified else described


def _source(code: Code, store: Store) -> str:
    """The hash of a user's model. Where version 0.1 has stored runs of this code, new ones join them under its hash."""
    earlier = sorted(store.model_sources(code.target) - {code.digest})
    return next((source for source in earlier if is_version(code, source)), code.digest)


def _find_suite(request: Request) -> Suite:
    if request.has_files and request.suite:
        raise BenchError("Give either --suite, or your own data with --train, --test and their options.")
    return own_suite(own_dataset(request)) if request.has_files else registry.find_suite(request.suite or "main")


def _model_names(request: Request, suite: Suite | None, problems: Problems) -> tuple[str, ...]:
    if request.ablations and not request.models:
        problems.add("--ablations needs --models, to know whose.")
    if not request.models:
        return suite.models if suite else ()
    return registry.with_ablations(request.models) if request.ablations else request.models


def _recipe(request: Request, suite: Suite | None, problems: Problems) -> str:
    recipe = request.recipe or (suite.recipe if suite else "paper")
    if recipe in registry.RECIPES:
        return recipe
    problems.add(unknown("recipe", recipe, registry.RECIPES))
    return "quick"  # only so that the settings can still be checked


def _check_options(request: Request, problems: Problems) -> None:
    if request.shard and not 1 <= request.shard[0] <= request.shard[1]:
        problems.add(f"There is no shard {request.shard[0]}/{request.shard[1]}. Write I/N, with I from 1 to N.")
    if request.ray and find_spec("ray") is None:
        problems.add("--ray needs Ray. In the clone, run: pip install '.[ray]'")
    for option in ("limit", "workers", "threads"):
        if (value := getattr(request, option)) is not None and value < 1:
            problems.add(f"--{option} must be at least 1, not {value}.")


def _find_datasets(request: Request, suite: Suite, problems: Problems) -> list[Dataset]:
    if not request.datasets:
        return list(suite.datasets)
    datasets = []
    for name in request.datasets:
        with problems.caught():
            datasets.append(registry.find_dataset(suite, name))
    return list(dict.fromkeys(datasets))


def _missing_data(datasets: list[Dataset]) -> Download | None:
    built_in = [dataset for dataset in datasets if not isinstance(dataset, OwnDataset)]
    return missing_data(source for dataset in built_in for source in dataset.sources)


def _without_unreachable_tests(datasets: list[Dataset], suite: Suite) -> tuple[list[Dataset], list[str]]:
    """A machine with no network can still train if it lacks only test sets that the request does not score."""
    try:
        _missing_data(datasets)
    except BenchError:
        pass
    else:
        return datasets, []
    reduced, notes = [], []
    for dataset in datasets:
        kept = []
        for test_set in dataset.test_sets:
            if test_set.name in (TEST, suite.test_set) or all(map(is_cached, test_set.sources)):
                kept.append(test_set.name)
            else:
                notes.append(f"New runs on {dataset.name} will not predict `{test_set.name}`, which cannot be fetched.")
        reduced.append(dataset.with_test_sets(kept))
    return reduced, notes
