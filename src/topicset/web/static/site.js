// The review site. The server renders and escapes all HTML; this script sends decisions and swaps in the new page.

import { dropDraft, restoreDrafts } from "./review-drafts.js";
import "./review-keys.js";
import { ask, placeToast, showError, toast } from "./review-messages.js";
import { arrangeTopics } from "./review-topics.js";
import { pause, send } from "./requests.js";

// The same action is not taken again this soon after it, since nobody has read the new page yet.
const SETTLING_MILLISECONDS = 450;

const find = (selector) => document.querySelector(selector);
const renaming = (fields) => ({ old: fields.get("old"), new: fields.get("new") });
const nothing = () => ({});
const decided = ({ description, decision }) => toast(`${description}.`, "undo", decision);
const undone = ({ description, decision }) => toast(`Undone: ${description}.`, "redo", decision);
const redone = ({ description, decision }) => toast(`Redone: ${description}.`, "undo", decision);

const ACTIONS = {
  name: { body: (fields) => ({ topic: fields.get("topic"), members: fields.getAll("member") }), done: decided },
  dismiss: { body: nothing, done: decided },
  tag: { body: (fields) => ({ topics: fields.getAll("topic") }), done: decided },
  keep: { body: nothing, done: decided },
  rename: { body: renaming, done: decided },
  merge: { body: renaming, done: decided },
  drop: { body: (fields) => ({ old: fields.get("old") }), done: decided },
  undo: { body: nothing, done: undone },
  undoLatest: { body: () => ({ if_latest: true }), done: undone },
  redo: { body: nothing, done: redone },
  retrain: { body: nothing, done: nothing },
};

function preparePage() {
  placeToast();
  restoreDrafts();
  arrangeTopics();
  followTraining().catch(showError);
}

async function refresh(query = location.search) {
  const html = await (await send(location.pathname + query)).text();
  const { scrollY } = window;
  find("#page").replaceWith(new DOMParser().parseFromString(html, "text/html").querySelector("#page"));
  history.replaceState(null, "", location.pathname + query);
  preparePage();
  scrollTo(0, find(".queue") ? 0 : scrollY);
}

// One step at a time, so that a second press cannot decide on a document that nobody has seen.
async function exclusively(work) {
  if (document.body.ariaBusy) return;
  document.body.ariaBusy = "true";
  await work().catch(showError);
  document.body.ariaBusy = null;
}

// The body to send again once a person has answered the server's question, or null if they cancel.
async function answered(problem, body) {
  if (problem.question === "side effects") {
    return (await ask(problem.detail, { undo: "Undo" })) ? { ...body, agreed: problem.detail } : null;
  }
  const { name, known } = problem;
  const isRenaming = "old" in body;
  const choices = isRenaming ? { keep: `Rename to “${name}”` } : { keep: `Create “${name}”`, known: `Use “${known}”` };
  const choice = await ask(problem.detail, choices);
  if (!choice) return null;
  if (choice === "keep") return { ...body, meant: [...(body.meant ?? []), name] };
  if ("topic" in body) return { ...body, topic: known };
  return { ...body, topics: body.topics.map((topic) => (topic === name ? known : topic)) };
}

// The server's answer, or null if a person cancels. If the page was out of date, the newer one is shown.
async function decide(path, body) {
  try {
    return await (await send(path, body)).json();
  } catch (error) {
    if (error.status !== 409) throw error;
    if (error.problem.question) {
      const again = await answered(error.problem, body);
      return again && decide(path, again);
    }
    await refresh();
    throw error;
  }
}

let lastAction = { kind: null, at: -Infinity };
const isSettling = () => performance.now() - lastAction.at < SETTLING_MILLISECONDS;

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  const name = submitter?.dataset.do ?? form.dataset.do;
  if (!name) return;
  event.preventDefault();
  const kind = form.closest("#toast") ? "toast" : name;
  if (kind === lastAction.kind && isSettling()) return;
  const path = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  const seen = find("nav").dataset.version;
  exclusively(async () => {
    try {
      const answer = await decide(path, { ...ACTIONS[name].body(new FormData(form)), seen });
      if (!answer) return;
      if (name === "rename") dropDraft(form);
      await refresh();
      ACTIONS[name].done(answer);
    } finally {
      lastAction = { kind, at: performance.now() };
    }
  });
});

document.addEventListener("click", (event) => {
  // The second click of a double click would land on whatever the first one has brought there.
  const isAfterAction = document.body.ariaBusy || isSettling();
  if (event.detail > 1 && (isAfterAction || event.target.closest("button"))) return event.preventDefault();
  const link = event.target.closest("a[data-key]");
  if (!link) return;
  event.preventDefault();
  exclusively(() => refresh(link.search));
});

async function showWholeText({ target: details }) {
  if (!details.open || !details.dataset.text) return;
  details.lastElementChild.innerHTML = await (await send(details.dataset.text)).text();
}

document.addEventListener("toggle", (event) => showWholeText(event).catch(showError), true);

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

preparePage();
