"""The manual says what the code does. `python -m tests.test_docs` rewrites the cards' part of docs/models.md."""

import json
import pkgutil
import re
from pathlib import Path

import pytest

from absa_bench import registry
from absa_bench.render.blocks import read_page
from absa_bench.spec import Config
from absa_bench.store import COLUMNS
from tests.helpers import ROOT, cli, table_cells
from tests.made_up_runs import save_run

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MODELS_PAGE = ROOT / "docs/models.md"
MARKER = "<!-- The rest of this page is written from the cards: python -m tests.test_docs -->\n"


def listed(settings):
    return ", ".join(f"`{key}={json.dumps(value).strip(chr(34))}`" for key, value in settings.items())


def section(card):
    fields = pkgutil.resolve_name(card.target).config_class.model_fields
    own = {
        key: "(required)" if field.is_required() else field.default
        for key, field in fields.items()
        if key not in Config.setting_names() and not field.exclude
    }
    settings = {"Own settings": own}
    for prefix, family in {"": card, "On word vectors, ": card.glove}.items():
        if family and card.encoder:
            settings[f"{prefix}always"] = family.settings
            settings |= {f"{prefix}`{name}` recipe": values for name, values in family.recipes.items()}
            settings |= {f"{prefix}{name}": values for name, values in family.datasets.items()}
    settings |= {
        f"Preset `{name}`": preset.settings or {"encoder": preset.encoder} for name, preset in card.presets.items()
    }
    lines = [f"## {card.name}", "", f"{card.summary}." + (f" {card.citation}." if card.citation else "")]
    if rows := [f"- {what}: {listed(values)}" for what, values in settings.items() if values]:
        lines += ["", *rows]
    if card.departures:
        lines += ["", "| Where | In the paper or release | Here |", "|---|---|---|"]
        lines += [
            "| " + " | ".join(text.replace("|", "\\|") for text in (d.where, d.gap, d.choice)) + " |"
            for d in card.departures
        ]
    return "\n".join(lines) + "\n"


def models_page():
    cards = sorted(registry.cards().values(), key=lambda card: ".baselines." in card.target)
    return MODELS_PAGE.read_text("utf-8").partition(MARKER)[0] + "\n".join([MARKER, *map(section, cards)])


def test_the_models_page_gives_the_cards():
    assert MODELS_PAGE.read_text("utf-8") == models_page()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([\w./-]+)(?:#.*?)?\)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_score_tables_follow_from_the_stored_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    pages = [page for page in PAGES if read_page(page, "markdown").blocks]
    assert pages
    for page in pages:
        checked = cli(f"table --check {page.relative_to(ROOT)}")
        assert checked.exit_code == 0, checked.output


def test_every_setting_and_stored_field_is_documented():
    save_run(80)
    expected = {
        "commands.md": [*Config.setting_names()],
        "results-format.md": [
            *json.loads(next(Path("results").rglob("run.json")).read_text()),
            *COLUMNS,
            *table_cells()[0],
        ],
    }
    for page, names in expected.items():
        text = (ROOT / "docs" / page).read_text("utf-8")
        assert [name for name in names if f"`{name}`" not in text] == []


if __name__ == "__main__":
    MODELS_PAGE.write_text(models_page(), "utf-8")
