"""Every score that the two papers print, and a few from others, with what arithmetic on them gives reason to doubt."""

import csv
from functools import cache
from importlib.resources import files
from typing import Literal

from absa_bench.spec import Frozen

PAPERS = {
    "GHI": "Du et al., arXiv:2605.22228v1",
    "MambaForGCN": "Lawan et al., COLING 2025",
    "LCF-ABSA": "the README of github.com/yangheng95/LCF-ABSA",
    "RoBERTaABSA": "Dai et al., NAACL 2021",
    "THOR": "Fei et al., ACL 2023",
}
CAVEATS = {
    "other-variant": "this accuracy is a whole count of items only on the `full` test set, not on the stated one",
    "other-copy": "this accuracy is a whole count only of 3,524 items, the size of PyABSA's copy, not of the 3,530",
    "no-count": "this accuracy is no whole count of the test items, so it may be a mean of runs or be on other data",
    "above-mean": "this score lies 1.0 to 1.6 standard deviations above the paper's own five-seed mean",
    "copied-row": "this row equals the BERT row in all six cells",
    "displaced-row": "this row may be displaced by one, since the row above it equals BERT's (unconfirmed)",
    "digit": "82.05 is no whole count of the 616 items, while 92.05 is",
    "same-pair": "DualGCN and SSEGCN have the same two Twitter scores",
    "probably-accuracy": "captioned macro-F1, but very probably accuracy (193/267 and 135/174)",
    "several-attempts": "the author says that this score takes several attempts",
    "later-release": "this score is of the 2020 release, which attends before it joins the two passes, unlike `lcf`",
    "second-hand": "this score is from a third party's quotation, and was not checked against the paper",
    "zero-shot": "zero-shot in the paper that it is quoted from",
}


class Published(Frozen):
    paper: str
    table: int | None = None  # None if it is not known, or the source has no numbered tables
    name: str  # as printed
    model: str | None = None  # its name here
    encoder: str | None = None  # its name here, if it has one; None if not stated
    suite: str
    dataset: str
    slice: str
    metric: str
    value: float
    std: float | None = None
    seeds: int | None = None
    cited: str | None = None  # where the paper takes it from
    repeated: bool = False  # from another of the paper's tables
    selection: Literal["dev", "test", "unknown"] = "unknown"  # the split that chose its checkpoint
    looks: int | None = None  # evaluations on the test set that it is the best of, by its authors' released code
    caveats: str = ""  # keys of CAVEATS

    @property
    def place(self) -> tuple[str, str, str]:
        return self.dataset, self.slice, self.metric

    @property
    def source(self) -> str:
        return f"{self.paper} Table {self.table}" if self.table else self.paper

    @property
    def prompted_with(self) -> dict[str, object]:
        """For a figure of `prompted`, the settings that repeat it. All such are zero-shot, with the direct question."""
        return {"llm": self.encoder, "prompt": "thor-direct", "shots": 0} if self.model == "prompted" else {}

    def is_of(self, suite: str) -> bool:
        return self.suite == suite or (self.suite, suite) == ("full", "complete")  # which holds the same test sets

    @property
    def doubts(self) -> list[str]:
        return [CAVEATS[key] for key in self.caveats.split()]


@cache
def published() -> list[Published]:
    lines = (files("absa_bench.suites") / "published.csv").read_text("utf-8").splitlines()
    return [Published.model_validate({key: text for key, text in row.items() if text}) for row in csv.DictReader(lines)]
