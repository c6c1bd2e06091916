// The toast that says what just happened, and the dialog that asks before something does.

const strip = document.querySelector("#toast");
const box = strip.querySelector("form");
const dialog = document.querySelector("#question");
let timer;

// The toast lies over the page's title, which stays at the top of the window and has nothing to click.
export function placeToast() {
  document.querySelector("main").prepend(strip);
}

// `action` is "undo" or "redo". Its button acts on the decision that the message names, and on no other.
export function toast(message, action, decision) {
  const button = box.querySelector("button");
  box.querySelector("span").textContent = box.title = message;
  button.hidden = !action;
  button.textContent = action === "undo" ? "Undo" : "Redo";
  box.dataset.do = action ?? "";
  box.setAttribute("action", `/review/decisions/${decision}/${action}`);
  strip.classList.toggle("failed", !action);
  box.hidden = false;
  clearTimeout(timer);
  timer = setTimeout(() => (box.hidden = true), action ? 8000 : 15000);
}

export const showError = (error) => toast(error.message);

// Resolves to the key of the chosen label, or to "" for Cancel. That has the focus, so a second Enter agrees to nothing.
export function ask(question, labels) {
  const form = dialog.querySelector("form");
  const buttons = Object.entries(labels).map(([value, textContent]) =>
    Object.assign(document.createElement("button"), { value, textContent }),
  );
  buttons.at(-1).className = "primary";
  form.replaceChildren(form.firstElementChild, ...buttons);
  dialog.querySelector("p").textContent = question;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}
