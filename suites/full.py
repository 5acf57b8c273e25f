"""The complete releases, and the two challenge sets on them. The three suites share their runs.

ISE and ARTS are raw text like these releases, and unlike the pre-tokenised files of `main`, so models
are trained here for them.
"""

from absa_bench.spec import STRATEGIES, Dataset, Suite
from absa_bench.suites import sources

REST14 = Dataset(
    "rest14",
    "full",
    sources.REST14_FULL_TRAIN,
    sources.REST14_FULL_TEST,
    ise=sources.REST14_ISE,
    arts=sources.REST14_ARTS,
)
LAPTOP14 = Dataset(
    "laptop14",
    "full",
    sources.LAPTOP14_FULL_TRAIN,
    sources.LAPTOP14_FULL_TEST,
    ise=sources.LAPTOP14_ISE,
    arts=sources.LAPTOP14_ARTS,
)

FULL = Suite(
    name="full",
    summary="The complete releases, with no item lost to preprocessing",
    datasets=(
        REST14,
        LAPTOP14,
        Dataset("twitter", "full", sources.TWITTER_FULL_TRAIN, sources.TWITTER_FULL_TEST),
        Dataset("rest15", "full", sources.REST15_FULL_TRAIN, sources.REST15_FULL_TEST),
        Dataset("rest16", "full", sources.REST16_FULL_TRAIN, sources.REST16_FULL_TEST),
    ),
)
ISE = Suite(
    name="ise",
    summary="Implicit and explicit sentiment (Li et al., 2021)",
    datasets=(REST14, LAPTOP14),
    slices=("implicit", "explicit"),
)
ARTS = Suite(
    name="arts",
    summary="Aspect robustness (Xing et al., 2020)",
    datasets=(REST14, LAPTOP14),
    split="arts",
    slices=("source", *STRATEGIES),
)
