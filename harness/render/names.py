"""What a table or figure calls models, encoders and data sets."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from absa_bench import registry
from absa_bench.analysis.naming import is_named, qualifiers
from absa_bench.analysis.rows import ExperimentRuns
from absa_bench.own_model import target_name

PRINTED_ENCODERS = {
    "bert": "BERT-base",
    "deberta": "DeBERTa-v3-base",
    "roberta": "RoBERTa-base",
    "modernbert": "ModernBERT-base",
    "minilm": "MiniLM",
    "glove": "GloVe",
}
PRINTED_DATASETS = {
    "rest14": "Rest14",
    "laptop14": "Laptop14",
    "twitter": "Twitter",
    "rest15": "Rest15",
    "rest16": "Rest16",
    "mams": "MAMS",
    "demo": "Demo",
    "overall": "Overall",
    "rest14-to-laptop14": "Rest14 to Laptop14",
    "laptop14-to-rest14": "Laptop14 to Rest14",
}


@dataclass(frozen=True)
class Names:
    printed: bool = False  # as in a paper. A terminal keeps the names that commands take
    renames: Mapping[str, str] = field(default_factory=dict)  # the user's, which hold in both

    def model(self, name: str) -> str:
        for old, new in self.renames.items():
            if target_name(old) == name:
                return new
        if self.printed and name in registry.models():
            card, preset = registry.models()[name]
            return (card.title if name == card.name else preset.title) or name
        return name

    def row(self, group: ExperimentRuns) -> str:
        """A rename that gives settings replaces the whole label, and one that gives only a model just its name."""
        settings = group.label.removeprefix(group.experiment.name)
        return self.renamed_row(group) or self.model(group.experiment.name) + settings

    def without_settings(self, group: ExperimentRuns) -> str:
        """Enough to find its row by, for a note that holds for the whole model."""
        return self.renamed_row(group) or self.model(group.experiment.name)

    def described(self, group: ExperimentRuns) -> str:
        encoder = group.experiment.encoder
        return f"{self.row(group)} on {self.encoder(encoder)}" if encoder else self.row(group)

    def encoder(self, name: str) -> str:
        return self._looked_up(name, PRINTED_ENCODERS)

    def dataset(self, name: str) -> str:
        return self._looked_up(name, PRINTED_DATASETS)

    def renamed_row(self, group: ExperimentRuns) -> str | None:
        matching = (new for old, new in self.renames.items() if qualifiers(old) and is_named(group.experiment, old))
        return next(matching, None)

    def _looked_up(self, name: str, printed: dict[str, str]) -> str:
        return self.renames.get(name) or (printed.get(name, name) if self.printed else name)


TYPED = Names()
