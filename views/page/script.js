// Sorts, filters and opens. Every figure and all markup come ready from kmodel.
"use strict";

const byId = (id) => document.getElementById(id);
const words = (input) => input.value.toLowerCase().split(/\s+/).filter(Boolean);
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

function fill(element, part) {
  element.innerHTML = byId(`part-${part}`).textContent;
  for (const slot of element.querySelectorAll("[data-part]")) fill(slot, slot.dataset.part);
}

function openKernel(hash) {
  if (!/^#k\d+$/.test(hash) || !byId(`part-${hash.slice(1)}`)) return false;
  fill(panel, hash.slice(1));
  for (const row of rows) row.classList.toggle("open", row.querySelector("a").hash === hash);
  for (const link of document.querySelectorAll("#hits a")) {
    link.classList.toggle("open", link.getAttribute("href") === hash);
  }
  return true;
}

function goToKernel(hash) {
  if (!openKernel(hash)) return false;
  panel.querySelector("h2").focus({ preventScroll: true });
  panel.scrollIntoView();
  return true;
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
    return;
  }
  const wanted = words(event.target);
  for (const row of panel.querySelectorAll(".raw tr")) {
    row.hidden = !wanted.every((word) => textOf(row).toLowerCase().includes(word));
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
  tip.style.top = `${marker.bottom - chart.top + 6}px`;
}

for (const type of ["mouseover", "mouseout", "focusin", "focusout"]) {
  byId("chart")?.addEventListener(type, showTip);
}

showRows();
if (!goToKernel(location.hash) && rows.length) openKernel(rows[0].querySelector("a").hash);
