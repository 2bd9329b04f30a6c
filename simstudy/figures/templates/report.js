"use strict";
// Text reaches the page only through textContent, so no label can become markup.
const data = JSON.parse(document.getElementById("data").textContent);
const PAGE = 50;
const headings = [...data.columns, "estimator", "measure", "estimate", "replications", "failed"];
const MEASURE = data.columns.length + 1;
const same = (value) => [value, String(value)];
// Each cell is a pair: the value to sort by, and the text to show.
const rows = data.rows.map(([scenario, estimator, measure, estimate, text, count, failed, spread]) => ({
  cells: [...data.scenarios[scenario], same(estimator), same(measure), [estimate, text], same(count), same(failed)],
  spread,
}));
const view = { filters: new Map(), words: [], column: null, direction: 1, shown: PAGE };

function element(tag, parent, text, className) {
  const made = parent.appendChild(document.createElement(tag));
  if (text !== undefined) made.textContent = text;
  if (className) made.className = className;
  return made;
}

function compare(a, b) {
  if (a === null || b === null) return (a === null) - (b === null);
  const order = typeof a === "number" && typeof b === "number" ? a - b : String(a).localeCompare(String(b), "en", { numeric: true });
  return view.direction * order;
}

function passes(row) {
  const text = view.words.length ? row.cells.map((cell) => cell[1]).join(" ").toLowerCase() : "";
  return [...view.filters].every(([column, wanted]) => row.cells[column][1] === wanted)
    && view.words.every((word) => text.includes(word));
}

function drawSpread(cell, quantiles, { low, high, unit }) {
  const box = element("div", cell, undefined, "spread");
  box.title = quantiles.join(", ");
  const scaled = (value) => Math.asinh(value / unit); // Linear within `unit`, and logarithmic beyond
  const place = quantiles.map((value) => (100 * (scaled(value) - scaled(low))) / (scaled(high) - scaled(low) || 1));
  for (const [name, from, to] of [["whisker", 0, 4], ["box", 1, 3], ["median", 2, 2]]) {
    Object.assign(element("span", box, undefined, name).style, { left: `${place[from]}%`, width: `${place[to] - place[from]}%` });
  }
}

function render() {
  const found = rows.filter(passes);
  if (view.column !== null) found.sort((a, b) => compare(a.cells[view.column][0], b.cells[view.column][0]));
  const shown = found.slice(0, view.shown);
  const ranges = new Map(); // The rows of one measure share a scale.
  for (const { cells, spread } of shown.filter((row) => row.spread.length)) {
    const { low, high, unit } = ranges.get(cells[MEASURE][0]) ?? { low: Infinity, high: -Infinity, unit: 1e100 };
    const width = spread[4] - spread[0] || unit;
    ranges.set(cells[MEASURE][0], { low: Math.min(low, spread[0]), high: Math.max(high, spread[4]), unit: Math.min(unit, width) });
  }
  const body = document.querySelector("#estimates tbody");
  body.replaceChildren();
  for (const { cells, spread } of shown) {
    const line = element("tr", body);
    cells.forEach(([, text], column) => element("td", line, text, column > MEASURE ? "number" : ""));
    const last = element("td", line);
    if (spread.length) drawSpread(last, spread, ranges.get(cells[MEASURE][0]));
  }
  document.getElementById("count").textContent = `${shown.length} of ${found.length} rows`;
  document.getElementById("more").hidden = shown.length === found.length;
}

function addFilter(form, column) {
  const values = column === MEASURE ? data.measures : [...new Set(rows.map((row) => row.cells[column][1]))];
  if (values.length < 2) return;
  const select = element("select", element("label", form, headings[column]));
  select.name = headings[column];
  for (const text of ["all", ...values]) element("option", select, text || "(none)");
  select.onchange = () => {
    if (select.selectedIndex) view.filters.set(column, values[select.selectedIndex - 1]);
    else view.filters.delete(column);
    render();
  };
  if (column === MEASURE) {
    select.selectedIndex = values.indexOf(data.first) + 1;
    view.filters.set(column, data.first);
  }
}

function addHeadings() {
  const line = element("tr", document.querySelector("#estimates thead"));
  headings.forEach((name, column) => {
    const heading = element("th", line, undefined, column > MEASURE ? "number" : "");
    element("button", heading, name).type = "button";
    heading.onclick = () => {
      view.direction = view.column === column ? -view.direction : 1;
      view.column = column;
      for (const other of line.children) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", view.direction > 0 ? "ascending" : "descending");
      render();
    };
  });
  element("th", line, "spread");
}

const form = document.getElementById("filters");
form.onsubmit = (event) => event.preventDefault();
for (let column = 0; column <= MEASURE; column++) addFilter(form, column);
const search = element("input", element("label", form, "search"));
search.type = "search";
search.oninput = () => {
  view.words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  render();
};
document.getElementById("more").onclick = () => {
  view.shown *= 5;
  render();
};
addHeadings();
render();
