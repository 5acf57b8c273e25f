"""What `run` says before it starts."""

from collections import defaultdict
from collections.abc import Iterable

from absa_bench.data.parsers import split_parser_name
from absa_bench.data.splits import sources_by_split
from absa_bench.encoders import encoder_name
from absa_bench.runner.estimate import grid_seconds
from absa_bench.runner.plan import Plan
from absa_bench.runner.resources import Slot, choose_slots, usable_cores
from absa_bench.spec import Dataset

HOUR = 3600


def slots_for(plan: Plan) -> list[Slot]:
    runs = [experiment for experiment, *_ in plan.missing]
    return choose_slots(runs, plan.devices, plan.request.workers, plan.request.threads)


def describe(plan: Plan, quick_command: str) -> list[str]:
    experiments, runs = plan.grid.experiments, [experiment for experiment, *_ in plan.missing]
    encoders = defaultdict(list)
    for experiment in experiments:
        encoders[experiment.config.encoder and experiment.config.encoder.name].append(experiment.name)
    rows = "; ".join(_listed(names) + (f" on {encoder}" if encoder else "") for encoder, names in encoders.items())

    lines = []
    if len(used := encoders.keys() - {None}) > 1 and not used <= set(map(encoder_name, plan.request.encoders)):
        lines.append(
            "The rows differ in encoder, so a gap between them may be the encoder's doing. "
            "For a controlled comparison, name one with --encoders, and use vanilla for the plain encoder."
        )
    lines += [
        f"Suite     {plan.suite.name}: {_listed(dataset.name for dataset in plan.grid.datasets)}",
        *(f"Data      {_sizes(dataset)}" for dataset in plan.grid.datasets if plan.request.has_files),
        f"Models    {rows}",
        f"Recipe    {experiments[0].recipe}, seeds {_listed(map(str, plan.seeds))}",
    ]
    if plan.grid.needs_parser:
        lines.append(f"Parser    {plan.parser.name if plan.parser else plan.request.parser}")
        if plan.request.has_files:
            language = plan.parser.language if plan.parser else split_parser_name(plan.request.parser)[1]
            lines[-1] += f", for text in the language '{language}'. For another, give --parser stanza:LANG"
    lines += [f"Download  {download}" for download in plan.downloads]
    lines += [f"Note      {note}" for note in [*plan.grid.notes, *(d.caveat for d in plan.grid.datasets)] if note]

    lines += [
        f"Damaged   {plan.store.folder(setup, seed)} is trained again"
        for _, setup, seed in plan.missing
        if setup and plan.store.damaged(setup, seed)
    ]
    if replaced := sum(bool(setup and plan.store.has(setup, seed)) for _, setup, seed in plan.missing):
        lines.append(f"Replace   {counted(replaced, 'stored run')} without weights, by training again")
    if plan.request.shard:
        lines.append(f"Shard     {plan.request.shard}: {len(plan.runs)} of {len(experiments) * len(plan.seeds)} runs")

    stored = len(plan.runs) - len(runs)
    if not runs:
        return [*lines, f"Train     nothing: {counted(stored, 'run')} stored already"]
    slots = slots_for(plan)
    seconds = grid_seconds(runs, slots, plan.request.limit)
    count = f"{counted(len(runs), 'run')} " + (f"({stored} stored already)" if plan.setups else "at most")
    place = f"{counted(len(slots), 'worker')} of {counted(slots[0].threads, 'thread')}"
    place += f" on {_listed(slot.device for slot in slots)}"
    lines += [
        f"Train     {count}, by {f'Ray at {plan.request.ray}' if plan.request.ray else place}",
        f"Time      roughly {duration(seconds)}" + " if it were on this machine alone" * bool(plan.request.ray),
    ]
    if (cores := usable_cores()) >= 2 * len(slots) * slots[0].threads and plan.devices == ["cpu"] and seconds > 300:
        lines.append(f"Note      --threads {cores // len(slots)} would use the idle cores, and round differently.")
    if seconds > HOUR and experiments[0].recipe != "quick":
        lines.append(f"For a much shorter run, with one small schedule for all:\n  {quick_command}")
    return lines


def _sizes(dataset: Dataset) -> str:
    sizes = ", ".join(f"{source.n_items:,} {split}" for split, source in sources_by_split(dataset).items())
    return f"{sizes} items; classes: {_listed(dataset.classes)}"


def duration(seconds: float) -> str:
    for unit, length in (("days", 24 * HOUR), ("hours", HOUR), ("minutes", 60)):
        if seconds >= 1.5 * length:
            return f"{seconds / length:.0f} {unit}"
    return counted(round(seconds), "second")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _listed(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(names))
