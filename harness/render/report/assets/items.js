// The item browser: each sentence with its aspect, its gold label and every model's votes.

const PAGE_SIZE = 50;
const COLOURS = ["#0072b2", "#a6a6a6", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#f0e442"];

function drawItems(section, state, testSet) {
  const models = ["", ...testSet.models.map((model) => model.name)];
  choose(section, state, "slice", testSet.slices.map((slice) => slice.name));
  choose(section, state, "label", ["", ...testSet.classes]);
  choose(section, state, "predicts", ["", ...testSet.answers]);
  for (const name of ["right", "wrong", "model"]) choose(section, state, name, models);
  keepIfKnown(state, "source", testSet.sources ?? []);
  section.querySelector("input").value = state.text ?? "";
  section.querySelector("#no-text").textContent = testSet.why_no_text ?? "";
  section.querySelector("#clear").href = addressOf({ view: "items", data: testSet.name });

  const items = filterItems(testSet, state);
  section.querySelector("#count").textContent = countInWords(testSet, state, items);
  const pages = Math.max(1, Math.ceil(items.length / PAGE_SIZE));
  keepIfKnown(state, "page", Array.from({ length: pages }, (_, index) => `${index + 1}`));
  const page = Number(state.page ?? 1);
  section.querySelector("#pages").replaceChildren(...pageLinks(state, page, pages));
  return items.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map((item) => itemCard(testSet, item, state));
}

function countInWords(testSet, state, items) {
  const count = `${items.length.toLocaleString("en")} of ${counted(testSet.ids.length, "item")}`;
  if (state.source) return `${count}: ${state.source} and its variants`;
  if (!state.model || !state.predicts) return count;
  // This is the number in the confusion matrix.
  const votes = items.reduce((sum, item) => sum + votesFor(testSet, state, item), 0);
  return `${count}, and ${(votes / named(testSet.models, state.model).seeds.length).toFixed(1)} in the mean seed`;
}

function pageLinks(state, page, pages) {
  const link = (text, to) => (to >= 1 && to <= pages ? [html("a", { href: addressOf({ ...state, page: to }) }, text)] : []);
  return pages > 1 ? [...link("Previous", page - 1), html("span", {}, `Page ${page} of ${pages}`), ...link("Next", page + 1)] : [];
}

function itemCard(testSet, item, state) {
  const gold = testSet.gold[item];
  const slices = testSet.slices.filter((slice) => slice.name !== "all" && !testSet.classes.includes(slice.name));
  const facts = [testSet.ids[item], ...slices.filter((slice) => slice.items.includes(item)).map((slice) => slice.name)];
  const label = html("strong", {}, testSet.classes[gold]);
  const about = html("p", { class: "about" }, "Gold ", square(testSet, gold), label, ` · ${facts.join(" · ")}`);
  if (testSet.sources && !state.source) {
    about.append(" · ", itemsLink(testSet, { source: testSet.sources[item] }, "with its variants"));
  }
  const votes = html("dl", { class: "votes" }, testSet.models.map((model) => modelVotes(testSet, model, item)));
  return html("li", {}, testSet.texts ? sentence(...testSet.texts[item]) : [], about, votes);
}

function sentence(before, aspect, after) {
  return html("p", { class: "sentence", dir: "auto" }, before, html("mark", {}, aspect), after);
}

function modelVotes(testSet, model, item) {
  const votes = model.votes.map((seed) => seed[item]);
  const squares = votes.map((vote, index) => square(testSet, vote, `Seed ${model.seeds[index]}: `));
  const tally = testSet.answers
    .map((answer, index) => [votes.filter((vote) => vote === index).length, answer])
    .filter(([count]) => count)
    .sort(([a], [b]) => b - a);
  return html(
    "div",
    { class: model.right[item] ? "right" : "wrong" },
    html("dt", {}, `${model.right[item] ? "✓" : "✗"} ${model.name}`),
    html("dd", {}, squares),
    html("dd", {}, tally.map((pair) => pair.join(" ")).join(", ")),
  );
}

// That of no answer stays empty.
function square(testSet, answer, prefix = "") {
  const mark = html("span", { class: "square", title: prefix + testSet.answers[answer] });
  if (answer < testSet.classes.length) mark.style.background = COLOURS[answer % COLOURS.length];
  return mark;
}
