"""A point of a grid -> the items that its runs get, and the experiment that they are stored under."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from absa_bench.data.item import Splits
from absa_bench.data.parsers import Parser
from absa_bench.data.splits import hold_out_dev, load_splits, take_share
from absa_bench.runner.grid import GridPoint
from absa_bench.runner.request import Request
from absa_bench.spec import TEST, Dataset
from absa_bench.store import Experiment, identity
from absa_bench.systems import Sizes


def describe(point: GridPoint, request: Request, parser: Parser | None, source: str | None) -> Experiment:
    """All that is known without reading the data: no hashes of items, and no fingerprint."""
    encoder, code = point.config.encoder, point.system.code
    parser = parser if point.parses == "parser" else None
    # No setting of a ready-made system tells `paper` from `quick`, but tables and studies find runs by their recipe.
    of_recipe = {"recipe": point.recipe} if point.card.ready_made else {}
    return Experiment(
        fingerprint="",
        data_hashes={},
        model=point.card.name,
        model_version=point.card.version,
        model_source=source,
        model_folder=code.folder if code else None,
        system_identity=point.system.identity(point.config) | of_recipe,
        deterministic=point.card.deterministic or point.system.runs_once(point.config),
        preset=point.preset,
        dataset=point.dataset.name,
        variant=point.dataset.variant,
        recipe=point.recipe,
        checkpoint=point.config.for_harness("checkpoint"),
        encoder=encoder.name if encoder else None,
        encoder_revision=encoder.revision if encoder else None,
        parser=parser.name if parser else point.parses,
        parser_revision=parser.revision if parser else None,
        settings=point.config.as_json(),
        changes=point.changes,
        limit=request.limit,
        classes=point.dataset.classes,
        source_hashes={source.path: source.sha256 for source in point.dataset.sources if source.sha256},
        read_options=request.read_options,
    )


def identify(point: GridPoint, described: Experiment) -> Experiment:
    """Adds the hashes. The data must be at hand."""
    config = point.config
    division = point.dataset, described.limit, point.parses == "file", *_fractions(point)
    hashed = described.model_copy(update={"data_hashes": _hashes(*division, with_slices=False)})
    fingerprints = {
        "fingerprint": identity.fingerprint(hashed, config.later_defaults()),
        "format_1_fingerprint": identity.format_1_fingerprint(hashed, config, _hashes(*division, with_slices=True)),
    }
    return hashed.model_copy(update=fingerprints)


def splits_of(point: GridPoint, limit: int | None, parsed: Callable[[Dataset], Splits]) -> Splits:
    """`parsed` gives a data set's splits with the parser's trees."""
    if point.parses == "parser":
        published = parsed(point.dataset)
    else:
        published = _published_splits(point.dataset, limit, keep_parses=point.parses == "file")
    return _divide(published, *_fractions(point))


def class_counts(point: GridPoint, splits: Splits) -> tuple[int, ...]:
    """Of the whole training split. A run on a share of it must know the labels of that share alone."""
    counted = splits["train"]
    _, train_fraction = _fractions(point)
    if train_fraction == 1 and point.dataset.dev is None:
        counted = counted + splits.get("dev", [])
    return tuple(sum(item.label == name for item in counted) for name in point.dataset.classes)


def sizes_of(point: GridPoint, limit: int | None) -> Sizes:
    dev_fraction, train_fraction = _fractions(point)
    counts = {
        split: min(source.n_items, limit or source.n_items) for split, source in point.dataset.sources_by_split.items()
    }
    train, dev, test = counts.pop("train"), counts.pop("dev", 0), counts.pop(TEST)
    if not dev:
        dev = round(train * dev_fraction)
        train -= dev
    return Sizes(point.dataset.name, round(train * train_fraction), dev, test, further_tests=sum(counts.values()))


def parsed_splits(dataset: Dataset, limit: int | None, parser: Parser) -> Splits:
    from absa_bench.data.parse import with_parses  # loads `datasets`, which takes a second

    splits = _published_splits(dataset, limit, keep_parses=False)
    return {split: with_parses(items, parser) for split, items in splits.items()}


def _fractions(point: GridPoint) -> tuple[float, float]:
    return point.config.dev_fraction, point.config.for_harness("train_fraction")


def _divide(published: Splits, dev_fraction: float, train_fraction: float) -> Splits:
    splits = hold_out_dev(published, dev_fraction)
    if train_fraction == 1:
        return splits
    return splits | {"train": take_share(splits["train"], train_fraction)}


@cache
def _published_splits(dataset: Dataset, limit: int | None, *, keep_parses: bool) -> Splits:
    splits = load_splits(dataset, limit)
    if keep_parses:
        return splits
    return {split: [replace(item, parse=None) for item in items] for split, items in splits.items()}


@cache
def _hashes(
    dataset: Dataset,
    limit: int | None,
    keep_parses: bool,
    dev_fraction: float,
    train_fraction: float,
    *,
    with_slices: bool,
) -> dict[str, str]:
    splits = _divide(_published_splits(dataset, limit, keep_parses=keep_parses), dev_fraction, train_fraction)
    return {split: identity.items_hash(items, with_slices=with_slices) for split, items in splits.items()}
