// Search and sort the table of topics.

const find = (selector) => document.querySelector(selector);
const words = (name) => name.toLowerCase().replace(/[\s_-]+/g, " ").trim();
const collator = new Intl.Collator(undefined, { numeric: true });
const byName = (first, second) => collator.compare(first.dataset.name, second.dataset.name);

const ORDERS = {
  most: (first, second) => second.dataset.count - first.dataset.count || byName(first, second),
  fewest: (first, second) => first.dataset.count - second.dataset.count || byName(first, second),
  name: byName,
};

const view = { search: "", order: "most" }; // it outlasts the page, which every decision replaces

export function arrangeTopics() {
  const table = find("#topics tbody");
  if (!table) return;
  for (const [id, value] of Object.entries(view)) find(`#${id}`).value = value;
  const rows = [...table.rows].sort(ORDERS[view.order]);
  for (const row of rows) row.hidden = !words(row.dataset.name).includes(words(view.search));
  table.append(...rows);
  find("#no-match").hidden = rows.some((row) => !row.hidden);
}

document.addEventListener("input", ({ target }) => {
  if (!Object.hasOwn(view, target.id)) return;
  view[target.id] = target.value;
  arrangeTopics();
});
