// Draws the view that the address names. Controls only ever change the address.

const testSets = JSON.parse(document.getElementById("data").textContent).test_sets;
const DRAWERS = { slices: drawSlices, confusion: drawConfusion, curves: drawCurves, items: drawItems };
const viewLinks = [...document.querySelectorAll("header a")];
let state;

function draw() {
  state = readAddress();
  Object.assign(document.getElementById("notice"), { hidden: true, textContent: "" });
  keepIfKnown(state, "view", viewLinks.map((link) => link.dataset.view));
  const view = state.view ?? "scores";
  const section = document.getElementById(view);
  if (view in DRAWERS) {
    const testSet = named(testSets, choose(section, state, "data", testSets.map((each) => each.name)));
    section.querySelector(".drawn").replaceChildren(...DRAWERS[view](section, state, testSet));
  }
  for (const table of section.querySelectorAll("table[data-sort]")) sortTable(table, state);
  for (const link of viewLinks) {
    link.href = addressOf({ view: link.dataset.view, data: state.data });
    link.ariaCurrent = link.dataset.view === view ? "page" : null;
    document.getElementById(link.dataset.view).hidden = link.dataset.view !== view;
  }
  return section;
}

document.addEventListener("input", ({ target }) => {
  // Back should undo a choice, but not each letter of a search.
  const isTyping = target.name === "text" && state.text;
  const address = addressOf({ ...state, [target.name]: target.value, page: "" });
  history[isTyping ? "replaceState" : "pushState"](null, "", address);
  draw();
});

document.addEventListener("click", ({ target }) => {
  const heading = target.closest("th button")?.parentElement;
  if (!heading) return;
  const table = heading.closest("table");
  state[table.dataset.sort] = nextOrder(heading);
  history.replaceState(null, "", addressOf(state));
  sortTable(table, state);
});

// The link that was followed may be gone, so the keyboard carries on from the top of the new view.
addEventListener("hashchange", () => {
  draw().focus({ preventScroll: true });
  scrollTo(0, 0);
});

draw();
