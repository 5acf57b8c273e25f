"""A handful of demo items in the formats of SemEval, ISE and ARTS, to stand in for the real files."""

import json
from dataclasses import replace
from xml.sax.saxutils import escape, quoteattr

from absa_bench import spec
from absa_bench.suites import SUITES
from tests.helpers import demo_examples, pinned


def as_xml(examples, ise=False):
    sentences = [
        f"<sentence><text>{escape(e.text)}</text><aspectTerms><aspectTerm term={quoteattr(e.aspect)} "
        f'polarity="{e.label}" from="{e.start}" to="{e.end}" '
        + f'implicit_sentiment="{index % 3 == 0}"' * ise
        + "/></aspectTerms></sentence>"
        for index, e in enumerate(examples)
    ]
    return f"<sentences>{''.join(sentences)}</sentences>"


def as_arts(examples):
    tails = {"": "", "_adv1": " Not !", "_adv2": " The rest is not .", "_adv3": " But the view is awful ."}
    return json.dumps(
        {
            f"{index}_0{suffix}": {"sentence": e.text + tail, "term": e.aspect, "polarity": e.label}
            | {"id": f"{index}_0", "from": e.start, "to": e.end}
            for index, e in enumerate(examples)
            for suffix, tail in tails.items()
        }
    )


def toy_files(mirror, name):
    first = 20 * len(name)
    train, test = demo_examples()[first : first + 10], demo_examples()[first + 10 : first + 16]
    return {
        "train": pinned(mirror, f"{name}/train.xml", "semeval-xml", as_xml(train), 10),
        "test": pinned(mirror, f"{name}/test.xml", "semeval-xml", as_xml(test), 6),
        "ise": pinned(mirror, f"{name}/ise.xml", "semeval-xml", as_xml(test, ise=True), 6),
        "arts": pinned(mirror, f"{name}/arts.json", "arts-json", as_arts(test), 24),
    }


def toy_dataset(mirror, name, variant="full"):
    files = toy_files(mirror, name)
    test_sets = [spec.TestSet(files["test"], slice_labels=files["ise"]), spec.TestSet(files["arts"], "arts")]
    if variant == "full" and (other := {"rest14": "laptop14", "laptop14": "rest14"}.get(name)):
        test_sets.append(spec.TestSet(toy_files(mirror, other)["test"], "transfer", shown_as=f"{name}-to-{other}"))
    return spec.Dataset(name, variant, files["train"], tuple(test_sets))


def use_toy_suites(mirror, monkeypatch):
    for name in SUITES.keys() - {"demo"}:
        datasets = tuple(toy_dataset(mirror, dataset.name, dataset.variant) for dataset in SUITES[name].datasets)
        monkeypatch.setitem(SUITES, name, replace(SUITES[name], datasets=datasets))
