// The address holds the whole view, as in #view=items&data=full/rest14&slice=mixed.

function readAddress() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

function addressOf(state) {
  return `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
}

function itemsLink(testSet, filters, text) {
  return html("a", { href: addressOf({ view: "items", data: testSet.name, ...filters }) }, text);
}

// A link may come from another report. What this one lacks is dropped from the state, and named in the notice.
function keepIfKnown(state, name, known) {
  if (!state[name] || known.includes(state[name])) return;
  const notice = document.getElementById("notice");
  notice.append(`There is no ${name}=${state[name]} here, so that part of the address is ignored. `);
  notice.hidden = false;
  delete state[name];
}

// Fills the list of that name, and gives what is chosen. Without a choice, that is the first option.
function choose(section, state, name, values, texts = values) {
  keepIfKnown(state, name, values);
  const list = section.querySelector(`select[name=${name}]`);
  const options = values.map((value, index) => new Option(texts[index] || "any", value));
  const isSame = list.length === options.length && values.every((value, index) => list[index].value === value);
  if (!isSame) list.replaceChildren(...options);
  list.value = state[name] ?? values[0];
  return list.value;
}
