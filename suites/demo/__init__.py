"""Review sentences written and labelled by a language model for this project, parsed by spaCy's en_core_web_md.

They show that the harness works. They are no benchmark.
"""

from absa_bench.spec import Dataset, Source, Suite, TestSet

DEMO = Suite(
    name="demo",
    title="the demo data",
    summary="440 embedded, model-labelled review sentences; no benchmark",
    datasets=(
        Dataset(
            "demo",
            "demo",
            train=Source("train.json", "parsed-json", n_items=523, package=__name__),
            test_sets=(TestSet(Source("test.json", "parsed-json", n_items=167, package=__name__)),),
            caveat="The demo's sentences are model-written and model-labelled. It is no benchmark.",
        ),
    ),
    recipe="quick",
    seeds=3,
    models=("vanilla", "ghi", "mambaforgcn"),
)
