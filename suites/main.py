"""The six standard data sets, in the variant whose class counts both papers print."""

from absa_bench.spec import Dataset, Suite, TestSet
from absa_bench.suites import sources

MAMS = Dataset(
    "mams", "paper", sources.MAMS_PAPER_TRAIN, (TestSet(sources.MAMS_PAPER_TEST),), dev=sources.MAMS_PAPER_DEV
)

MAIN = Suite(
    name="main",
    title="the standard test sets",
    summary="The six standard data sets, as the papers use them",
    datasets=(
        Dataset("rest14", "paper", sources.REST14_PAPER_TRAIN, (TestSet(sources.REST14_PAPER_TEST),)),
        Dataset("laptop14", "paper", sources.LAPTOP14_PAPER_TRAIN, (TestSet(sources.LAPTOP14_PAPER_TEST),)),
        Dataset(
            "twitter",
            "paper",
            sources.TWITTER_PAPER_TRAIN,
            (TestSet(sources.TWITTER_PAPER_TEST),),
            caveat="In this variant of twitter, 76 training and 9 test items mark the wrong words as the "
            "target; they are kept as published.",
        ),
        Dataset("rest15", "paper", sources.REST15_PAPER_TRAIN, (TestSet(sources.REST15_PAPER_TEST),)),
        Dataset("rest16", "paper", sources.REST16_PAPER_TRAIN, (TestSet(sources.REST16_PAPER_TEST),)),
        MAMS,
    ),
)
