// The server renders and escapes all HTML. This script sends decisions, swaps in the new page and handles keys.

import { pause, send } from "./requests.js";

const find = (selector) => document.querySelector(selector);

// Messages

let toastTimer;

function toast(message, { failed = false, undoable = false } = {}) {
  const box = find("#toast");
  box.querySelector("span").textContent = message;
  box.querySelector("button").hidden = !undoable;
  box.classList.toggle("failed", failed);
  box.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.hidden = true), failed ? 10000 : 5000);
}

const showError = (error) => toast(error.message, { failed: true });

find("#toast button").addEventListener("click", () => find("[data-key=u]")?.click());

// Decisions

const renaming = (fields) => ({ old: fields.get("old"), new: fields.get("new") });
const nothing = () => ({});

const ACTIONS = {
  name: {
    body: (fields) => ({
      topic: fields.get("topic"),
      members: fields.getAll("member"),
      keep_likely: fields.has("keep_likely"),
    }),
    done: "Group named.",
  },
  dismiss: { body: nothing, done: "Group dismissed." },
  tag: { body: (fields) => ({ topics: fields.getAll("topic") }), done: "Saved." },
  rename: { body: renaming, done: "Renamed." },
  merge: { body: renaming, done: "Merged." },
  undo: { body: nothing, done: "Undone." },
  retrain: { body: nothing },
};

async function refresh(query = location.search) {
  const html = await (await send(location.pathname + query)).text();
  const page = new DOMParser().parseFromString(html, "text/html").querySelector("#page");
  for (const fresh of page.querySelectorAll("form[id^=group-]")) {
    fresh.replaceWith(document.getElementById(fresh.id) ?? fresh); // keeps what was typed and unticked in other groups
  }
  find("#page").replaceWith(page);
  history.replaceState(null, "", location.pathname + query);
  followTraining().catch(showError);
}

// One step at a time, so that a second press cannot decide on a document that nobody has seen.
async function exclusively(work) {
  if (document.body.ariaBusy) return;
  document.body.ariaBusy = "true";
  await work().catch(showError);
  document.body.ariaBusy = null;
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  const action = ACTIONS[submitter?.dataset.do ?? form.dataset.do];
  if (!action) return;
  event.preventDefault();
  const path = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  exclusively(async () => {
    const answer = await (await send(path, action.body(new FormData(form)))).json();
    await refresh();
    if (action.done) toast(action.done, { undoable: "decision" in answer });
  });
});

async function followTraining() {
  const label = find("#training");
  while (label?.isConnected) {
    await pause(200);
    const status = await (await send("/review/training")).json();
    if (!status.running) return refresh();
    label.querySelector("span").textContent = status.stage;
    label.querySelector("progress").value = status.done;
  }
}

followTraining().catch(showError);

// The queues

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-key]");
  if (!link) return;
  event.preventDefault();
  exclusively(() => refresh(link.search));
});

function addTopic(field) {
  const name = field.value.trim();
  const boxes = [...document.querySelectorAll("#choices [type=checkbox]")];
  const listed = boxes.find((box) => box.value.toLowerCase() === name.toLowerCase());
  if (listed) {
    listed.checked = true;
  } else if (name) {
    const row = find("#added").content.cloneNode(true);
    row.querySelector("input").value = row.querySelector("bdi").textContent = name;
    find("#adding").before(row);
  }
  field.value = "";
  field.blur();
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (target.matches("[type=text], textarea, select")) {
    if (event.key === "Escape") target.blur();
    if (event.key === "Enter" && target.closest("#adding")) {
      event.preventDefault();
      addTopic(target);
    }
    return;
  }
  if (event.key === "Enter" && target.matches("a, button, summary")) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const control = find(`[data-key="${CSS.escape(key)}"]`);
  if (!control) return;
  event.preventDefault();
  if (event.repeat) return;
  if (control.type === "text") control.focus();
  else control.click();
});
