"use strict";
// Text reaches the page only through textContent, so no label can become markup.
// report_table.py describes the data.
const data = JSON.parse(document.getElementById("data").textContent);
const FIRST_ROWS = 50;
const MOST_PRINTED_ROWS = 10000;
const PAGE_WIDTH = 120; // In characters of the table
const [form, table, showing, count, more] = ["filters", "estimates", "showing", "count", "more"].map((id) => document.getElementById(id));
const collator = new Intl.Collator("en", { numeric: true });
const inDigits = (number) => number.toLocaleString("en");

function element(tag, parent, text, className) {
  const made = parent.appendChild(document.createElement(tag));
  if (text !== undefined) made.textContent = text;
  if (className) made.className = className;
  return made;
}

// The rows

function asNumber(text = "") {
  const number = parseFloat(text.replace("inf", "Infinity"));
  return Number.isNaN(number) ? null : number;
}

function rowsOf(measure) {
  const labels = measure.ofData ? [""] : data.estimators;
  measure.rows ??= measure.estimates.flatMap((entry, cell) => {
    if (!entry) return [];
    const [estimate, replications, failed] = Array.isArray(entry) ? entry : [entry, data.usualCount, 0];
    const [scenario, estimator] = [Math.floor(cell / labels.length), labels[cell % labels.length]];
    return [{ scenario, estimator, measure, estimate, replications, failed, spread: measure.quantiles[cell] }];
  });
  return measure.rows;
}

function quantilesOf(row) {
  const texts = row.spread ? row.spread.split(" ") : [];
  return texts.length === 1 ? data.levels.map(() => texts[0]) : texts;
}

// The columns. Each gives a row's `text`, and the `value` to sort by. One with `choices` has a filter.

const settingColumns = data.settings.map((setting, place) => ({
  name: data.columns[place],
  style: "setting",
  choices: [...new Set(setting.values.map(([, text]) => text))],
  value: (row) => setting.values[setting.codes[row.scenario]][0],
  text: (row) => setting.values[setting.codes[row.scenario]][1],
}));
const estimatorColumn = {
  name: "estimator",
  style: "name",
  choices: data.measures.some((measure) => measure.ofData) ? [...data.estimators, ""] : data.estimators,
  text: (row) => row.estimator,
};
const measureColumn = { name: "measure", style: "name", choices: data.measures.map(({ name }) => name), text: (row) => row.measure.name };
const estimateColumn = { name: "estimate", style: "estimate", value: (row) => asNumber(row.estimate), text: (row) => row.estimate };
const countColumns = ["replications", "failed"].map((name) => ({ name, style: "number", value: (row) => row[name], text: (row) => inDigits(row[name]) }));
const quantileColumns = data.levels.map((name, place) => ({
  name,
  style: "quantile",
  value: (row) => asNumber(quantilesOf(row)[place]),
  text: (row) => quantilesOf(row)[place] ?? "",
}));
const filtered = [...settingColumns, estimatorColumn, measureColumn];
const columns = [...filtered, estimateColumn, ...countColumns, ...quantileColumns];

// What the reader has chosen. The controls and the table are both drawn from this alone.

const firstView = {
  filters: filtered.map((column) => (column === measureColumn && column.choices.includes(data.first) ? data.first : null)),
  search: "",
  sortedBy: null,
  direction: 1,
  shown: FIRST_ROWS,
};
// A report that was written again may have other columns and choices than the one in the history.
const outline = JSON.stringify(filtered.map(({ name, choices }) => [name, choices.length, choices.slice(0, 100)]));
const view = history.state?.outline === outline ? history.state.view : firstView;
let isPrinting = false;

function remember() {
  try {
    history.replaceState({ outline, view }, "");
  } catch {
    // A sandboxed preview has no history to keep it in.
  }
}

function change(changes) {
  Object.assign(view, changes);
  remember();
  render();
}

const chosen = (column) => view.filters[filtered.indexOf(column)];

function chosenRows() {
  const measures = data.measures.filter(({ name }) => [null, name].includes(chosen(measureColumn)));
  let rows = measures.flatMap(rowsOf);
  for (const column of filtered) {
    const wanted = chosen(column);
    if (wanted !== null) rows = rows.filter((row) => column.text(row) === wanted);
  }
  const words = view.search.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length) {
    const searched = [...filtered, estimateColumn];
    rows = rows.filter((row) => {
      const text = searched.map((column) => column.text(row)).join(" ").toLowerCase();
      return words.every((word) => text.includes(word));
    });
  }
  if (view.sortedBy === null) return rows;
  const { value, text } = columns[view.sortedBy];
  const keyed = rows.map((row) => [(value ?? text)(row), row]);
  return keyed.sort(([a], [b]) => compare(a, b)).map(([, row]) => row);
}

function compare(a, b) {
  if (a === null || b === null) return (a === null) - (b === null);
  const order = typeof a === "number" && typeof b === "number" ? (a > b) - (a < b) : collator.compare(a, b);
  return view.direction * order;
}

// Drawing

// For each measure, a function from a value to its place, in per cent of the drawing's width.
function scalesOf(rows) {
  const ranges = new Map();
  for (const row of rows) {
    const values = quantilesOf(row).map(asNumber).filter(Number.isFinite);
    if (!values.length) continue;
    if (!ranges.has(row.measure)) ranges.set(row.measure, { low: Infinity, high: -Infinity, widths: [] });
    const range = ranges.get(row.measure);
    range.low = Math.min(range.low, values[0]);
    range.high = Math.max(range.high, values.at(-1));
    if (values.at(-1) > values[0]) range.widths.push(values.at(-1) - values[0]);
  }
  return new Map([...ranges].map(([measure, { low, high, widths }]) => {
    const unit = widths.sort((a, b) => a - b)[Math.floor(widths.length / 4)] ?? 1;
    const scaled = (value) => Math.asinh(value / unit); // Linear within `unit`, and logarithmic beyond
    const place = (value) => (100 * (scaled(value) - scaled(low))) / (scaled(high) - scaled(low) || 1);
    return [measure, (value) => Math.min(Math.max(place(value), 0), 100)];
  }));
}

function drawSpread(cell, places) {
  const box = element("div", cell, undefined, "spread");
  for (const [name, from, to] of [["whisker", 0, 4], ["box", 1, 3], ["median", 2, 2]]) {
    Object.assign(element("span", box, undefined, name).style, { left: `${places[from]}%`, width: `${places[to] - places[from]}%` });
  }
}

function drawHeadings(visible, hasSpread) {
  const line = table.tHead.rows[0];
  const cells = [...visible.map((column) => column.heading), ...(hasSpread ? [spreadHeading] : [])];
  // Putting a heading back would take the keyboard's focus from it.
  if (cells.length !== line.cells.length || cells.some((cell, place) => cell !== line.cells[place])) line.replaceChildren(...cells);
  columns.forEach(({ heading }, place) => {
    if (place === view.sortedBy) heading.setAttribute("aria-sort", view.direction > 0 ? "ascending" : "descending");
    else heading.removeAttribute("aria-sort");
  });
}

function drawRows(rows, visible, hasSpread) {
  const scales = scalesOf(rows);
  const body = document.createDocumentFragment();
  for (const row of rows) {
    const line = element("tr", body);
    for (const column of visible) {
      const cell = element("td", line, column.text(row), column.style);
      const speaksForItself = column.style === "name" || column === estimateColumn;
      if (!speaksForItself) cell.dataset.label = column.name;
    }
    if (!hasSpread) continue;
    const cell = element("td", line, undefined, "drawing");
    if (row.spread && scales.has(row.measure)) drawSpread(cell, quantilesOf(row).map(asNumber).map(scales.get(row.measure)));
  }
  table.tBodies[0].replaceChildren(body);
}

function widthOf(visible, rows) {
  const widths = visible.map((column) => Math.max(column.name.length, ...rows.map((row) => column.text(row).length)));
  return widths.reduce((sum, width) => sum + width + 2, 0);
}

function describeView(found, shown) {
  const measure = chosen(measureColumn);
  const term = [...document.querySelectorAll("#measures dt")].find((one) => one.textContent === measure);
  showing.replaceChildren();
  element("strong", showing, measure ?? "All measures");
  const sentences = [".", term?.nextElementSibling.textContent];
  const kept = filtered.filter((column) => column !== measureColumn && chosen(column) !== null);
  const conditions = kept.map((column) => `${column.name} = ${chosen(column) || "(none)"}`);
  if (view.search.trim()) conditions.push(`“${view.search.trim()}”`);
  if (conditions.length) sentences.push(`Only rows with ${conditions.join(", ")}.`);
  if (!data.countsVary) sentences.push(`Replications: ${inDigits(data.usualCount)} for each estimate.`);
  if (isPrinting && measure !== null && data.measures.length > 1) sentences.push("The other measures are in the report's HTML file.");
  if (isPrinting && shown < found) sentences.push(`Only the first ${inDigits(shown)} of ${inDigits(found)} rows are printed; use the filters to print the others.`);
  showing.append(sentences.filter(Boolean).join(" "));
}

function render() {
  for (const column of filtered) {
    if (column.select) column.select.selectedIndex = column.choices.indexOf(chosen(column)) + 1;
  }
  if (search.value !== view.search) search.value = view.search;
  const found = chosenRows();
  const shown = found.slice(0, isPrinting ? MOST_PRINTED_ROWS : view.shown);
  const hasSpread = found.some((row) => row.spread);
  const visible = [
    ...settingColumns,
    ...(found.some((row) => row.estimator) ? [estimatorColumn] : []),
    ...(chosen(measureColumn) === null ? [measureColumn] : []),
    estimateColumn,
    ...(data.countsVary ? countColumns : []),
    ...(hasSpread ? quantileColumns : []),
  ];
  // Over the estimates of one measure goes its name, so that every printed page has it.
  estimateColumn.heading.dataset.name = chosen(measureColumn) ?? estimateColumn.name;
  document.getElementById("results").classList.toggle("crowded", widthOf(visible, shown) > PAGE_WIDTH);
  drawHeadings(visible, hasSpread);
  drawRows(shown, visible, hasSpread);
  describeView(found.length, shown.length);
  count.textContent = `${inDigits(shown.length)} of ${inDigits(found.length)} rows`;
  more.hidden = shown.length === found.length;
}

// The controls

filtered.forEach((column, place) => {
  if (column.choices.length < 2) return;
  column.select = element("select", element("label", form, column.name));
  column.select.name = column.name;
  for (const text of ["all", ...column.choices]) element("option", column.select, text || "(none)");
  column.select.onchange = () => {
    view.filters[place] = column.choices[column.select.selectedIndex - 1] ?? null;
    change({});
  };
});
const search = element("input", element("label", form, "search"));
search.type = "search";
search.oninput = () => change({ search: search.value });
form.onsubmit = (event) => event.preventDefault();
more.onclick = () => change({ shown: view.shown + Math.min(4 * view.shown, 2000) });

const headings = element("tr", table.tHead);
columns.forEach((column, place) => {
  column.heading = element("th", headings, undefined, column.style);
  column.heading.scope = "col";
  column.heading.dataset.name = column.name;
  element("button", column.heading, column.name).type = "button";
  column.heading.onclick = () => change({ sortedBy: place, direction: view.sortedBy === place ? -view.direction : 1 });
});
const spreadHeading = element("th", headings, "spread", "drawing");

const download = document.getElementById("download");
download.href = `data:application/yaml;charset=utf-8,${encodeURIComponent(document.getElementById("config").textContent)}`;
download.hidden = false;

function setPrinting(printing) {
  if (printing === isPrinting) return;
  isPrinting = printing;
  render();
}

function start() {
  addEventListener("beforeprint", () => setPrinting(true));
  addEventListener("afterprint", () => setPrinting(false));
  const paper = matchMedia("print");
  paper.addEventListener("change", () => setPrinting(paper.matches));
  isPrinting = paper.matches;
  // Each link within the page makes an entry in the history, and all of them keep the present view.
  addEventListener("popstate", remember);
  // A browser may put back a form's old values when it returns to a page.
  addEventListener("pageshow", render);
  render();
}

async function unpack([owner, key]) {
  const bytes = Uint8Array.from(atob(owner[key]), (character) => character.charCodeAt(0));
  owner[key] = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const blocks = [...data.settings.map((one) => [one, "codes"]), ...data.measures.flatMap((one) => [[one, "estimates"], [one, "quantiles"]])];
const packed = blocks.filter(([owner, key]) => typeof owner[key] === "string");
if (packed.length) {
  showing.textContent = "Unpacking the table…";
  form.inert = table.inert = true;
  Promise.all(packed.map(unpack)).then(
    () => {
      form.inert = table.inert = false;
      start();
    },
    () => (showing.textContent = "This browser cannot unpack the table. Open the file in a newer one."),
  );
} else {
  start();
}
