"""The complete releases, and the challenge sets on them. These suites share their runs.

ISE and ARTS are raw text like these releases, and unlike the pre-tokenised files of `main`, so models
are trained here for them.
"""

from absa_bench.spec import Dataset, Section, Slice, Suite, TestSet
from absa_bench.suites import sources
from absa_bench.suites.main import MAMS

REST14 = Dataset(
    "rest14",
    "full",
    sources.REST14_FULL_TRAIN,
    test_sets=(
        TestSet(sources.REST14_FULL_TEST, slice_labels=sources.REST14_ISE),
        TestSet(sources.REST14_ARTS, "arts"),
        TestSet(sources.LAPTOP14_FULL_TEST, "transfer", shown_as="rest14-to-laptop14"),
    ),
)
LAPTOP14 = Dataset(
    "laptop14",
    "full",
    sources.LAPTOP14_FULL_TRAIN,
    test_sets=(
        TestSet(sources.LAPTOP14_FULL_TEST, slice_labels=sources.LAPTOP14_ISE),
        TestSet(sources.LAPTOP14_ARTS, "arts"),
        TestSet(sources.REST14_FULL_TEST, "transfer", shown_as="laptop14-to-rest14"),
    ),
)

FULL = Suite(
    name="full",
    title="the complete test sets",
    summary="The complete releases, with no item lost to preprocessing",
    datasets=(
        REST14,
        LAPTOP14,
        Dataset("twitter", "full", sources.TWITTER_FULL_TRAIN, (TestSet(sources.TWITTER_FULL_TEST),)),
        Dataset("rest15", "full", sources.REST15_FULL_TRAIN, (TestSet(sources.REST15_FULL_TEST),)),
        Dataset("rest16", "full", sources.REST16_FULL_TRAIN, (TestSet(sources.REST16_FULL_TEST),)),
    ),
)
COMPLETE = Suite(
    name="complete",
    title="the complete test sets",
    summary="All six data sets whole: those of `full`, and MAMS",
    datasets=(*FULL.datasets, MAMS),
    only_when_named=True,
)
ISE = Suite(
    name="ise",
    title="ISE",
    summary="Implicit and explicit sentiment (Li et al., 2021)",
    datasets=(REST14, LAPTOP14),
    sections=(Section(slices=(Slice("implicit", "Implicit"), Slice("explicit", "Explicit")), sliced_by="slice"),),
)
ARTS_METRICS = ("ars", "accuracy", "macro_f1")
ARTS_STRATEGIES = (
    Slice("source", "Source"),
    Slice("revtgt", "RevTgt", rewrites="source"),
    Slice("revnon", "RevNon", rewrites="source"),
    Slice("adddiff", "AddDiff", rewrites="source"),
)
ARTS = Suite(
    name="arts",
    title="ARTS",
    summary="Aspect robustness (Xing et al., 2020)",
    datasets=(REST14, LAPTOP14),
    test_set="arts",
    metrics=ARTS_METRICS,
    sections=(
        Section(ARTS_METRICS),
        Section(("accuracy",), ARTS_STRATEGIES, sliced_by="strategy"),
    ),
)
TRANSFER = Suite(
    name="transfer",
    title="the other domain's test set",
    summary="Trained on restaurants and tested on laptops, and the other way round",
    datasets=(REST14, LAPTOP14),
    test_set="transfer",
    only_when_named=True,
)
