// Building elements. Text is only ever appended as text, so nothing in the data can become markup.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat());
  return node;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function shadedCell(isGood, strength, content) {
  const cell = html("td", { class: isGood ? "good" : "bad" }, content);
  cell.style.setProperty("--strength", Math.min(strength, 1));
  return cell;
}

function tableOf(headings, rows, attributes = {}) {
  const head = headings.map((heading, index) => html("th", { scope: "col", class: index ? "" : "words" }, heading));
  const body = rows.map(([name, ...cells]) => html("tr", {}, html("th", { scope: "row" }, name), cells));
  return html("table", attributes, html("thead", {}, html("tr", {}, head)), html("tbody", {}, body));
}

function panel(title, ...content) {
  return html("figure", {}, html("figcaption", {}, title), ...content);
}

function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}
