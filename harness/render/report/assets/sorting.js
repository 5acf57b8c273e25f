// A table's order is a part of the address: its column from 1, which is negative for a descending order.

const firstOrders = new WeakMap();

function sortKey(cell) {
  const text = cell.textContent.trim();
  if (cell.matches("th, .words")) return text;
  return parseFloat(text.replace(/^[[<]/, "")); // an interval goes by its lower end, and p < 0.001 by its bound
}

function compareKeys(a, b, direction) {
  if (typeof a === "string") return direction * a.localeCompare(b, "en", { numeric: true });
  return Number.isNaN(a) - Number.isNaN(b) || direction * (a - b) || 0; // a cell with no number comes last
}

function sortTable(table, state) {
  const [body, headings] = [table.tBodies[0], [...table.tHead.rows[0].cells]];
  keepIfKnown(state, table.dataset.sort, headings.flatMap((_, index) => [`${index + 1}`, `-${index + 1}`]));
  if (!firstOrders.has(table)) firstOrders.set(table, [...body.rows]);
  const rows = [...firstOrders.get(table)];
  for (const heading of headings) heading.removeAttribute("aria-sort");
  const order = Number(state[table.dataset.sort]);
  if (order) {
    const column = Math.abs(order) - 1;
    rows.sort((a, b) => compareKeys(sortKey(a.cells[column]), sortKey(b.cells[column]), Math.sign(order)));
    headings[column].setAttribute("aria-sort", order > 0 ? "ascending" : "descending");
  }
  body.append(...rows);
}

// Scores begin with the highest, and words with A.
function nextOrder(heading) {
  const now = heading.getAttribute("aria-sort");
  const ascends = now ? now === "descending" : heading.matches(".words");
  return `${ascends ? "" : "-"}${heading.cellIndex + 1}`;
}
