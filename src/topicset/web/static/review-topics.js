// Search and sort the table of topics.

import { restoreDrafts } from "./review-drafts.js";

const ROWS_AT_FIRST = 50;

const find = (selector) => document.querySelector(selector);
const words = (name) => name.toLowerCase().replace(/[\s_-]+/g, " ").trim();
const collator = new Intl.Collator(undefined, { numeric: true });
const byName = (first, second) => collator.compare(first.name, second.name);

const ORDERS = {
  most: (first, second) => second.count - first.count || byName(first, second),
  fewest: (first, second) => first.count - second.count || byName(first, second),
  name: byName,
};

// The view outlasts the page, which every decision replaces.
const view = { search: "", order: "most" };
let nShown = ROWS_AT_FIRST;

// The server sends each row's HTML as a block of text, so the browser need parse only the rows that are shown.
export function arrangeTopics() {
  const table = find("#topics tbody");
  if (!table) return;
  for (const [id, value] of Object.entries(view)) find(`#${id}`).value = value;
  const rows = Array.from(document.querySelectorAll(".topic-row"), (block) => ({
    name: block.dataset.name,
    count: Number(block.dataset.count),
    block,
  }));
  const sought = words(view.search);
  const matches = rows.filter((row) => words(row.name).includes(sought));
  const shown = matches.sort(ORDERS[view.order]).slice(0, nShown);
  table.innerHTML = shown.map((row) => row.block.text).join("");
  restoreDrafts();
  find("#no-match").hidden = matches.length > 0;
  find("#more").hidden = matches.length <= nShown;
  find("#more span").textContent = `The first ${nShown.toLocaleString("en")} of ${matches.length.toLocaleString("en")}.`;
}

document.addEventListener("input", ({ target }) => {
  if (!Object.hasOwn(view, target.id)) return;
  view[target.id] = target.value;
  nShown = ROWS_AT_FIRST;
  arrangeTopics();
});

document.addEventListener("click", ({ target }) => {
  if (!target.matches("#more button")) return;
  nShown *= 4;
  arrangeTopics();
});
