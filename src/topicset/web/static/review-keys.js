// The review site's keys. Words that are typed outside a text field must not be taken for shortcuts.

const WORD_GAP_MILLISECONDS = 1200; // a key this soon after a stray one belongs to the same words
const WAIT_MILLISECONDS = 300; // for a further letter, before a letter decides anything
const DECIDING_LETTERS = ["u", "x", "y"];
const SHORTCUT = /^[1-9ajkuxy]$/;

const find = (selector) => document.querySelector(selector);
let lastStrayKey = -Infinity;
let waiting = null; // a deciding letter, and its timer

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

function keyInField(event) {
  const field = event.target;
  if (event.key === "Escape") {
    if (field.type === "text") {
      field.value = field.defaultValue;
      field.dispatchEvent(new Event("input", { bubbles: true }));
    }
    field.blur();
  } else if (event.key === "Enter" && field.closest("#adding")) {
    event.preventDefault();
    addTopic(field);
  }
}

function stopWaiting() {
  clearTimeout(waiting.timer);
  waiting = null;
  document.body.ariaBusy = null;
}

function clickUnlessTyping(key, control) {
  const timer = setTimeout(() => {
    stopWaiting();
    control.click();
  }, WAIT_MILLISECONDS);
  waiting = { key, timer };
  document.body.ariaBusy = "true";
}

// Whether a key is part of some words, rather than a shortcut.
function isStray(event, key) {
  const isCharacter = key.length === 1;
  if (event.timeStamp - lastStrayKey < WORD_GAP_MILLISECONDS) return isCharacter || key === "Enter";
  if (waiting) return isCharacter && key !== waiting.key;
  if (!isCharacter || key === " ") return false;
  const isCapital = event.key !== key && !event.getModifierState("CapsLock");
  const isOnCheckbox = event.target.type === "checkbox" && DECIDING_LETTERS.includes(key);
  return isCapital || isOnCheckbox || !SHORTCUT.test(key);
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || !event.key) return;
  if (event.key === "Enter" && event.repeat && !target.matches("textarea")) return event.preventDefault();
  if (target.matches("[type=text], textarea, select")) return keyInField(event);
  if (target.closest("dialog")) return;

  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (isStray(event, key)) {
    if (key !== "Enter") lastStrayKey = event.timeStamp;
    if (waiting) stopWaiting();
    return event.preventDefault(); // a space or Enter would press whatever has the focus
  }
  if (key === "Enter" && target.matches("a, button, summary")) return;
  const control = find(`[data-key="${CSS.escape(key)}"]`);
  if (control || key === "Enter") event.preventDefault(); // Enter on a checkbox would submit its form
  if (!control || event.repeat) return;
  if (document.body.ariaBusy) {
    if (key === "a") lastStrayKey = event.timeStamp; // a topic's name will follow, with no field to take it
  } else if (control.type === "text") {
    control.focus();
  } else if (DECIDING_LETTERS.includes(key)) {
    clickUnlessTyping(key, control);
  } else {
    control.click();
  }
});

document.addEventListener("pointerdown", () => (lastStrayKey = -Infinity));
