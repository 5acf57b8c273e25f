"""What `run` says before it starts."""

from collections import Counter, defaultdict
from dataclasses import replace

from absa_bench.data.parsers import split_parser_name
from absa_bench.encoders import encoder_name
from absa_bench.runner.experiments import sizes_of
from absa_bench.runner.plan import ONLY_SEED, Plan
from absa_bench.runner.resources import choose_slots, usable_cores
from absa_bench.spec import Dataset
from absa_bench.systems import Slot
from absa_bench.wording import HOUR, counted, duration, listed

START_SECONDS = 8
MIXED_ENCODERS = (
    "The rows differ in encoder, so a gap between them may be the encoder's doing. "
    "For a controlled comparison, name one with --encoders, and use vanilla for the plain encoder."
)


def slots_for(plan: Plan) -> list[Slot]:
    memory = [run.point.system.memory(run.point.config) for run in plan.missing]
    return choose_slots(memory, plan.hardware.usable, plan.request.workers, plan.request.threads)


def describe(plan: Plan) -> list[str]:
    return [*_grid_lines(plan), *_stored_lines(plan), *_training_lines(plan)]


def _grid_lines(plan: Plan) -> list[str]:
    request = plan.request
    by_encoder = defaultdict(list)
    for point in plan.grid.points:
        by_encoder[point.config.encoder.name if point.config.encoder else None].append(point.name)
    rows = [f"{listed(names)} on {encoder}" if encoder else listed(names) for encoder, names in by_encoder.items()]

    lines = []
    encoders = by_encoder.keys() - {None}
    if len(encoders) > 1 and not encoders <= set(map(encoder_name, request.encoders)):
        lines.append(MIXED_ENCODERS)
    lines.append(f"Suite     {plan.suite.name}: {listed(map(plan.suite.name_of, plan.datasets))}")
    if request.has_files:
        lines += [f"Data      {_sizes(dataset)}" for dataset in plan.datasets]
    lines.append(f"Models    {'; '.join(rows)}")
    lines.append(f"Recipe    {listed(point.recipe for point in plan.grid.points)}, seeds {listed(plan.seeds)}")
    if plan.grid.needs_parser:
        lines.append(f"Parser    {_parser(plan)}")
    lines += [f"Download  {download}" for download in plan.downloads]
    lines += [f"Note      {note}" for note in plan.notes]
    if once := listed(point.name for point in plan.grid.points if plan.seeds_of(point) != plan.seeds):
        lines.append(f"Note      Deterministic, so run once, as seed {ONLY_SEED}: {once}.")
    lines += [f"Note      {dataset.caveat}" for dataset in plan.datasets if dataset.caveat]
    return lines


def _sizes(dataset: Dataset) -> str:
    sizes = ", ".join(f"{source.n_items:,} {split}" for split, source in dataset.sources_by_split.items())
    return f"{sizes} items; classes: {listed(dataset.classes)}"


def _parser(plan: Plan) -> str:
    name = plan.parser.name if plan.parser else plan.request.parser
    if not plan.request.has_files:
        return name
    language = plan.parser.language if plan.parser else split_parser_name(plan.request.parser)[1]
    return f"{name}, for text in the language '{language}'. For another, give --parser stanza:LANG"


def _stored_lines(plan: Plan) -> list[str]:
    """On the runs that are stored, and are trained again all the same."""
    lines = []
    lacking: Counter[str | None] = Counter()
    for _, experiment, seed in plan.missing if plan.identified else []:
        lines += [f"Damaged   {folder} is trained again" for folder in plan.store.damaged(experiment, seed)]
        if stored := plan.store.runs_of(experiment, seed):
            lacking[plan.needs.lacking(experiment, stored[0])] += 1
    for what, count in lacking.items():
        lines.append(f"Again     {counted(count, 'stored run')} without {what} will be trained again")
    return lines


def _training_lines(plan: Plan) -> list[str]:
    request, lines = plan.request, []
    if request.shard:
        whole = len(plan.runs_of_all_shards)
        lines.append(f"Shard     {request.shard[0]}/{request.shard[1]}: {len(plan.runs)} of {whole} runs")
    stored = len(plan.runs) - len(plan.missing)
    if not plan.missing:
        return [*lines, f"Train     nothing: {counted(stored, 'run')} stored already"]

    slots = slots_for(plan)
    seconds = _seconds(plan, slots)
    count = counted(len(plan.missing), "run")
    time = f"roughly {duration(seconds)}"
    if plan.identified:
        count += f" ({stored} stored already)"
    else:  # stored runs are known by hashes of the data
        count, time = f"up to {count} (some may be stored already)", f"up to {time}"
    if request.ray:
        lines.append(f"Train     {count}, by Ray at {request.ray}")
        lines.append(f"Time      {time} if it were on this machine alone")
    else:
        workers = f"{counted(len(slots), 'worker')} of {counted(slots[0].threads, 'thread')}"
        lines.append(f"Train     {count}, by {workers} on {listed(slot.device for slot in slots)}")
        lines += _device_lines(plan, slots)
        lines.append(f"Time      {time}")
    if requests := _requests(plan):
        lines.append(f"Requests  about {requests:,} go to the endpoint with the items' text, less any that are cached")

    cores = usable_cores()
    if cores >= 2 * len(slots) * slots[0].threads and slots[0].device == "cpu" and seconds > 300:
        lines.append(f"Note      --threads {cores // len(slots)} would use the idle cores, and round differently.")
    # No recipe shortens a ready-made system's run, and its command line may hold a server's address.
    if seconds > HOUR and all(point.recipe == "paper" and not point.card.ready_made for point in plan.grid.points):
        quick = replace(request, recipe="quick", encoders=())
        lines.append(f"For a much shorter run, with one small schedule for all:\n  {quick.command_line}")
    return lines


def _device_lines(plan: Plan, slots: list[Slot]) -> list[str]:
    lines, workers = [], Counter(slot.device for slot in slots)
    for trial in plan.hardware.usable:
        if trial.free_memory is not None:
            room = f"{trial.free_memory / 1e9:.1f} GB free, {counted(workers[trial.device], 'run')} at a time"
            lines.append(f"Device    {trial.device}: {trial.name}, {room}")
    return lines + [f"Device    {note}" for note in plan.hardware.notes]


def _requests(plan: Plan) -> int:
    points = [plan.narrowed(run).point for run in plan.missing]
    return sum(point.system.requests_per_item() * sizes_of(point, plan.request.limit).predicted for point in points)


def _seconds(plan: Plan, slots: list[Slot]) -> float:
    points = [plan.narrowed(run).point for run in plan.missing]
    each = [point.system.seconds(point.config, sizes_of(point, plan.request.limit), slots[0]) for point in points]
    return START_SECONDS + max(sum(each) / len(slots), *each)
