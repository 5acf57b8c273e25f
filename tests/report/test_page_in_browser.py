"""The report in headless Chromium, opened from disk."""

import shutil
from collections import Counter
from pathlib import Path
from urllib.parse import urlencode

import pytest

from absa_bench import api
from tests.made_up_runs import save_seeds
from tests.report.pages import MARKUP, OWN_FILES, SENTENCES, import_demo_votes, run_on_markup

pytestmark = pytest.mark.slow(offline=True)
VIEWS = ("scores", "slices", "confusion", "curves", "items", "repeat")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
A, B = "a (imported)", "b (imported)"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright  # only the `dev` extra has it

    assert shutil.which("chromium"), "These tests need Chromium on the PATH, as .ci/run installs it."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def page(browser):
    """Whatever a test does with it, it must ask for nothing but its own file, and report no error."""
    opened, requests, errors = browser.new_page(), set(), []
    opened.on("request", lambda request: requests.add(request.url.partition("#")[0]))
    opened.on("pageerror", lambda error: errors.append(error))
    opened.on("console", lambda message: errors.append(message.text))  # a load that its policy blocks shows here
    yield opened
    opened.close()
    assert (requests, errors) == ({Path("report.html").resolve().as_uri()}, [])


def visit(page, /, **state):
    page.goto("about:blank")
    page.goto(f"{Path('report.html').resolve().as_uri()}#{urlencode(state)}")


def follow(page, act):
    """Does what leads to another address, and waits until the page has drawn it."""
    page.evaluate("window.drawn = new Promise((done) => addEventListener('hashchange', () => done())); 0")
    act()
    page.evaluate("window.drawn")


def choose(page, **choices):
    for name, value in choices.items():
        page.locator(f"section:visible [name={name}]").select_option(value)


def count(page):
    return int(page.inner_text("#count").split()[0])


def rows(table):
    return table.locator("tbody tr").evaluate_all("rows => rows.map(row => [...row.cells].map(c => c.innerText))")


def test_filters_give_the_counts_of_errors(page):
    import_demo_votes(seeds=4)  # so that seeds can tie
    api.report("report.html")
    cells = api.errors("a", "b").query("model == 'a' and metric == 'accuracy'")
    assert len(cells) > 10
    visit(page, view="items")
    assert page.locator("#items [name=slice] option").all_inner_texts() == list(cells["slice"])
    for filters, field in {("", ""): "n_items", (A, B): "n_fixed", (B, A): "n_broken"}.items():
        choose(page, right=filters[0], wrong=filters[1])
        found = []
        for name in cells["slice"]:
            choose(page, slice=name)
            found.append(count(page))
        assert found == list(cells[field])


def test_filters_combine_and_their_address_can_be_sent(page):
    votes = import_demo_votes()
    api.report("report.html")
    right = votes.assign(right=votes["label"] == votes["prediction"]).groupby(["model", "id"])["right"].sum() >= 2
    items = votes.drop_duplicates("id").set_index("id")
    wanted = items[items["label"].eq("negative") & items["text"].str.lower().str.contains("was ")]
    wanted = wanted[(right["a"] & ~right["b"])[wanted.index]]
    assert len(wanted) > 1

    visit(page, view="items")
    choose(page, label="negative", right=A, wrong=B)
    page.locator("[name=text]").press_sequentially("WAS ")
    address = page.url
    page.goto("about:blank")
    page.goto(address)
    assert page.locator(".sentence").all_text_contents() == list(wanted["text"])
    assert page.locator(".sentence mark").all_text_contents() == list(wanted["aspect"])
    assert [page.input_value(f"#items [name={name}]") for name in ("label", "text")] == ["negative", "WAS "]
    shown = page.locator(".votes .square").evaluate_all("squares => squares.map(square => square.title)")
    cast = votes.set_index("id").loc[wanted.index]
    assert shown == [f"Seed {vote.seed}: {vote.prediction}" for vote in cast.itertuples()]


def test_pages_hold_each_item_once_and_back_undoes_a_step(page):
    votes = import_demo_votes(seeds=1)
    api.report("report.html")
    visit(page, view="items")
    seen = page.locator(".sentence").all_text_contents()
    for _ in range(3):  # 167 items
        follow(page, page.get_by_role("link", name="Next").click)
        seen += page.locator(".sentence").all_text_contents()
    assert seen == list(votes.query("model == 'a'")["text"])
    choose(page, label="neutral")
    assert "page=" not in page.url
    follow(page, page.go_back)
    assert (count(page), page.inner_text("#pages span")) == (167, "Page 4 of 4")


def test_a_slice_and_a_confusion_cell_lead_to_their_items(page):
    votes = import_demo_votes()
    api.report("report.html")
    cells = api.errors("b").query("metric == 'accuracy'").set_index("slice")
    visit(page, view="slices")
    shown = {name: (int(items), of_b.split()[0]) for name, items, _, of_b in rows(page.locator("#slices table"))}
    assert shown == {name: (cell["n_items"], f"{cell['mean']:.2f}") for name, cell in cells.iterrows()}
    follow(page, page.get_by_role("link", name="mixed").click)
    assert count(page) == cells["n_items"]["mixed"]

    visit(page, view="confusion")
    matrix = page.locator(".matrix").last
    expected = [[gold, *(f"{n:.1f}" for n in row.values())] for gold, row in cells["confusion"]["all"].items()]
    assert rows(matrix) == expected
    follow(page, matrix.locator("tbody tr").last.locator("a").first.click)
    cast = votes.query("model == 'b' and label == 'negative' and prediction == 'positive'")
    assert page.inner_text("#count") == f"{cast['id'].nunique()} of 167 items, and {len(cast) / 3:.1f} in the mean seed"


def test_an_arts_item_shows_its_variants_together(page):
    save_seeds(6, 6, variant="full")
    api.report("report.html", suite="arts")
    visit(page, view="items", slice="revnon")
    follow(page, page.get_by_role("link", name="with its variants").nth(1).click)
    facts = [text.split(" · ")[1:] for text in page.locator(".about").all_text_contents()]
    assert facts == [["4", "source"], ["5", "revtgt"], ["6", "revnon"], ["7", "adddiff"]]
    assert [text[0] for text in page.locator(".votes dt").all_text_contents()] == list("✓✓✗✗")


def test_markup_is_inert_in_every_view(page):
    run_on_markup()
    api.report("report.html", slice_column="shop", **OWN_FILES)
    for view in VIEWS:
        visit(page, view=view, text="e", sort=MARKUP, page=MARKUP)
        assert page.evaluate("[window.ran, document.querySelectorAll('img, b, main script').length]") == [None, 0]
    visit(page, view="slices")
    follow(page, page.get_by_role("link", name=f"shop={MARKUP}").click)
    assert page.locator(".sentence").all_text_contents() == [f"{text} test.csv" for text, _, _ in SENTENCES]
    assert page.locator(".sentence mark").all_text_contents() == [aspect for _, aspect, _ in SENTENCES]
    choose(page, model="llm (imported)", predicts="(no answer)")
    assert page.locator(".sentence mark").all_text_contents() == ["<b>bread</b>"]


def test_an_address_from_another_report_says_what_is_ignored(page):
    import_demo_votes(seeds=1)
    api.report("report.html", no_text=True)
    visit(page, view="items", data="main/mams", right="GHI")
    assert all(part in page.inner_text("#notice") for part in ("data=main/mams", "right=GHI"))
    assert (count(page), page.locator(".sentence").count()) == (167, 0)
    assert "without the sentences" in page.inner_text("#no-text")
    choose(page, label="neutral")
    assert page.locator("#notice").is_hidden()


def test_tables_sort_by_number_from_the_keyboard(page):
    for model, right in {"vanilla": 9, "dagcn": 80, "ghi": 70}.items():
        save_seeds(right, right + 1, model=model)
    save_seeds(50, 51, model="mlfm", dataset="mams")  # with no score on Rest14
    api.report("report.html")
    visit(page)

    def order():
        return [row[0] for row in rows(page.locator("#scores table").first)]

    for _ in range(len(VIEWS) + 3):  # the views, the table, its first heading and its second
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert order() == ["DAGCN", "GHI", "Vanilla", "MLFM"]
    page.keyboard.press("Enter")
    page.reload()
    assert order() == ["Vanilla", "GHI", "DAGCN", "MLFM"]


def test_curves_have_a_line_for_each_seed_and_split(page):
    save_seeds(80, 81, 82)
    api.report("report.html")
    visit(page, view="curves")
    lines = page.locator("#curves polyline").evaluate_all("all => all.map(l => [l.classList[0], l.points.length])")
    assert Counter(map(tuple, lines)) == {("dev", 3): 3, ("test", 3): 3}


def test_the_study_file_can_be_saved(page):
    save_seeds(80, 81)
    api.report("report.html")
    visit(page, view="repeat")
    with page.expect_download() as saving:
        page.get_by_role("link", name="Save it").click()
    assert Path(saving.value.path()).read_text("utf-8") == api.study_from("results")


def test_every_view_fits_a_phone_and_follows_the_colour_scheme(page):
    for model in ("vanilla", "dagcn", "textgt", "mlfm", "ghi", "mambaforgcn"):
        save_seeds(80, 83, model=model, variant="full", source_hashes={"train": "f" * 64})
    api.report("report.html", baseline="vanilla")
    page.set_viewport_size({"width": 360, "height": 700})
    visit(page)
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    for view in reversed(VIEWS):
        follow(page, page.locator(f"[data-view={view}]").click)
        assert page.locator("section:visible").get_attribute("id") == view
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    papers = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        papers.append(page.evaluate("Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"))
    assert papers[0] > 200 and papers[1] < 50
