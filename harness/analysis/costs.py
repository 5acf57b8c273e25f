"""What a cell's runs took."""

import statistics
from dataclasses import dataclass

from absa_bench.analysis.cells import Cell
from absa_bench.store import Record
from absa_bench.wording import counted


@dataclass(frozen=True)
class Costs:
    """Means over seeds. None where the runs do not say, as in an import."""

    n_parameters: int | None = None
    train_seconds: float | None = None
    items_per_second: float | None = None
    devices: tuple[str, ...] = ()  # with their threads and precision


def costs_of(cell: Cell) -> Costs:
    records = [run.record for run in cell.group.runs]
    if cell.parts or cell.experiment.imported or not records:
        return Costs()
    speeds = [record.items_per_second for record in records if record.items_per_second]
    return Costs(
        n_parameters=records[0].n_parameters or (None if cell.group.is_ready_made else 0),  # a server does not say
        train_seconds=statistics.fmean(record.training.train_seconds if record.training else 0 for record in records),
        items_per_second=statistics.fmean(speeds) if speeds else None,
        devices=tuple(dict.fromkeys(map(_hardware, records))),
    )


def _hardware(record: Record) -> str:
    threads = f"{counted(record.threads, 'thread')}, " if record.device.startswith("cpu") else ""
    return f"{record.device} ({threads}{record.precision})"
