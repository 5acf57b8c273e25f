"""The files that a job needs on a machine that shares no disk with the caller. Its data is in the job itself."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from pathlib import Path

from absa_bench.encoders import small_files, weight_files
from absa_bench.encoders.vectors import word_vectors
from absa_bench.runner.job import Job

Files = dict[str, bytes]
VECTORS = "vectors.txt"


def pack(job: Job) -> Files:
    encoder = job.task.encoder
    if encoder is None:
        return {file.name: file.read_bytes() for file in job.system.pretrained.files} if job.system.pretrained else {}
    if not encoder.vectors:
        return {file.name: file.read_bytes() for file in (*small_files(encoder), *weight_files(encoder))}
    words = (word for items in job.task.splits.values() for item in items for word in item.words)
    table = word_vectors(encoder.vectors, encoder.revision, words)
    known = sorted((word for word in table if table[word].any()), key=lambda word: len(word.split()))
    return {VECTORS: "".join(f"{word} {' '.join(map(repr, table[word].tolist()))}\n" for word in known).encode()}


@contextmanager
def unpacked(job: Job, files: Files) -> Iterator[Job]:
    """The job, pointed at a temporary copy of its files."""
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        encoder = job.task.encoder
        if encoder:
            vectors = Path(folder, VECTORS) if VECTORS in files else None
            encoder = encoder.model_copy(update={"folder": Path(folder), "vectors": vectors})
        system = job.system
        if pretrained := system.pretrained:
            system = copy(system)
            system.pretrained = replace(pretrained, folder=Path(folder))
        yield replace(job, system=system, task=replace(job.task, encoder=encoder))
