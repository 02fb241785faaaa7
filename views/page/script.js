// Sorts, filters and opens. Every figure and all markup come ready from kmodel.
"use strict";

const byId = (id) => document.getElementById(id);
const words = (input) => input.value.toLowerCase().split(/\s+/).filter(Boolean);
const linkOf = (row) => row.querySelector("a").getAttribute("href");
const textOf = (row) => [...row.cells].map((cell) => cell.textContent).join(" ");

// The table

const list = byId("list");
const body = list.tBodies[0];
const rows = [...body.rows];
const haystacks = new Map();
const FIRST_ROWS = 25;
const FURTHER_ROWS = 250;
let shownRows = FIRST_ROWS;

function haystack(row) {
  if (!haystacks.has(row)) {
    haystacks.set(row, `${row.querySelector("a").title} ${textOf(row)}`.toLowerCase());
  }
  return haystacks.get(row);
}

// Only the rows in view are in the document, which keeps a long table quick.
function showRows(most = shownRows) {
  const wanted = words(byId("filter"));
  const kept = rows.filter((row) => wanted.every((word) => haystack(row).includes(word)));
  body.replaceChildren();
  for (const row of kept.slice(0, most)) body.append(row);
  list.classList.add("live");
  byId("more").hidden = kept.length <= most;
  const matching = kept.length < rows.length ? ` that match, of ${rows.length}` : "";
  byId("count").textContent = `Showing ${body.rows.length} of ${kept.length}${matching}`;
}

// Numbers start with the highest, and what is unknown always goes last.
function sortBy(head) {
  const numeric = head.classList.contains("n");
  const ascending = head.ariaSort ? head.ariaSort === "descending" : !numeric;
  for (const other of head.parentElement.cells) other.ariaSort = null;
  head.ariaSort = ascending ? "ascending" : "descending";
  const keyOf = (cell) => (numeric ? parseFloat(cell.dataset.v) : cell.textContent);
  const keys = new Map(rows.map((row) => [row, keyOf(row.cells[head.cellIndex])]));
  const unknown = (key) => Number.isNaN(key) || key === "-";
  const collator = new Intl.Collator("en", { numeric: true });
  const compare = numeric ? (a, b) => a - b : collator.compare;
  rows.sort((one, other) => {
    const [a, b] = [keys.get(one), keys.get(other)];
    if (unknown(a) || unknown(b)) return unknown(a) - unknown(b);
    return ascending ? compare(a, b) : compare(b, a);
  });
  showRows();
}

list.tHead.addEventListener("click", (event) => sortBy(event.target.closest("th")));
body.addEventListener("click", (event) => {
  if (!event.target.closest("a") && getSelection().isCollapsed) {
    event.target.closest("tr").querySelector("a").click();
  }
});
byId("filter").addEventListener("input", () => showRows());
byId("more").addEventListener("click", () => {
  const firstNew = shownRows;
  showRows((shownRows += FURTHER_ROWS));
  body.rows[firstNew].querySelector("a").focus();
});
addEventListener("beforeprint", () => showRows(Infinity));
addEventListener("afterprint", () => showRows());

// The open kernel

const panel = byId("kernel");
let opener = null;
let asked = null;

const packOf = (part) => document.querySelector(`[data-parts~=${part}]`);

// A pack names its parts, and holds their texts with a NUL between them, as zlib in base64.
async function unpack(part) {
  const pack = packOf(part);
  const bytes = Uint8Array.from(atob(pack.textContent), (byte) => byte.charCodeAt(0));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  const texts = (await new Response(stream).text()).split("\0");
  return texts[pack.dataset.parts.split(" ").indexOf(part)];
}

async function fill(element, part) {
  element.innerHTML = await unpack(part);
  for (const slot of element.querySelectorAll("[data-part]")) await fill(slot, slot.dataset.part);
}

async function fillMetrics(raw) {
  const [names, values] = await Promise.all([raw.dataset.names, raw.dataset.values].map(unpack));
  const lines = values.split("\n");
  const table = document.createElement("table");
  names.split("\n").forEach((name, index) => {
    const row = table.appendChild(document.createElement("tr"));
    row.insertCell().textContent = name;
    row.insertCell().textContent = lines[index];
  });
  raw.querySelector("table").replaceWith(table);
  filterMetrics();
}

function filterMetrics() {
  const wanted = words(panel.querySelector(".raw input"));
  for (const row of panel.querySelectorAll(".raw tr")) {
    row.hidden = !wanted.every((word) => textOf(row).toLowerCase().includes(word));
  }
}

const isKernel = (hash) => /^#k\d+$/.test(hash) && packOf(hash.slice(1));

// Returns false if there is no such kernel, or another was asked for meanwhile.
async function openKernel(hash) {
  if (!isKernel(hash)) return false;
  const content = (asked = document.createElement("div"));
  panel.ariaBusy = "true";
  await fill(content, hash.slice(1));
  if (content !== asked) return false;
  panel.replaceChildren(...content.childNodes);
  panel.ariaBusy = "false";
  const raw = panel.querySelector(".raw");
  raw?.addEventListener("toggle", () => fillMetrics(raw), { once: true });
  for (const link of document.querySelectorAll("#hits a")) {
    link.classList.toggle("open", link.getAttribute("href") === hash);
  }
  for (const row of rows) row.classList.toggle("open", linkOf(row) === hash);
  return true;
}

async function goToKernel(hash) {
  if (!(await openKernel(hash))) return;
  panel.querySelector("h2").focus({ preventScroll: true });
  panel.scrollIntoView();
}

addEventListener("hashchange", () => goToKernel(location.hash));
addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link) return;
  opener = link;
  // The address does not change for the kernel that it already names.
  if (link.getAttribute("href") === location.hash) goToKernel(location.hash);
});
panel.addEventListener("input", (event) => {
  if (event.target.id === "explain") {
    panel.querySelector(".cards").classList.toggle("explained", event.target.checked);
  } else {
    filterMetrics();
  }
});
addEventListener("keydown", (event) => {
  if (event.target.matches("input[type=search]") || event.ctrlKey || event.metaKey) return;
  if (event.key === "/") {
    event.preventDefault();
    byId("filter").focus();
  } else if (event.key === "Escape") {
    (opener?.isConnected ? opener : byId("filter")).focus();
  }
});

// The roofline

function showTip(event) {
  const tip = byId("tip");
  const link = event.type.endsWith("out") ? null : event.target.closest("a");
  tip.hidden = !link;
  if (!link) return;
  tip.textContent = link.getAttribute("aria-label");
  const chart = byId("chart").getBoundingClientRect();
  const marker = link.getBoundingClientRect();
  const left = marker.left + marker.width / 2 - chart.left - tip.offsetWidth / 2;
  tip.style.left = `${Math.max(0, Math.min(left, chart.width - tip.offsetWidth))}px`;
  const fitsBelow = marker.bottom + 6 + tip.offsetHeight < chart.bottom;
  const top = fitsBelow ? marker.bottom + 6 : marker.top - 6 - tip.offsetHeight;
  tip.style.top = `${top - chart.top}px`;
}

for (const type of ["mouseover", "mouseout", "focusin", "focusout"]) {
  byId("chart")?.addEventListener(type, showTip);
}

showRows();
const first = document.querySelector("#findings a") ?? body.querySelector("a");
if (isKernel(location.hash)) goToKernel(location.hash);
else if (first) openKernel(first.hash);
else panel.hidden = true;
