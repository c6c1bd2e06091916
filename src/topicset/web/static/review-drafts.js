// What is typed and ticked in a form, but not yet saved. A tab keeps it across pages, reloads and undos.

const boxesOf = (form) => [...form.querySelectorAll("[type=checkbox]")];
const fieldOf = (form) => form.querySelector("[type=text]");

function showState(form) {
  const field = fieldOf(form);
  form.classList.toggle("edited", field.value !== field.defaultValue);
  const count = form.querySelector(".ticked");
  if (count) count.textContent = boxesOf(form).filter((box) => box.checked).length.toLocaleString("en");
}

function keepDraft(form) {
  const toggled = boxesOf(form).filter((box) => box.checked !== box.defaultChecked);
  const draft = { text: fieldOf(form).value, toggled: toggled.map((box) => box.value) };
  sessionStorage.setItem(form.dataset.draft, JSON.stringify(draft));
  showState(form);
}

export const dropDraft = (form) => sessionStorage.removeItem(form.dataset.draft);

export function restoreDrafts() {
  for (const form of document.querySelectorAll("[data-draft]")) {
    const draft = JSON.parse(sessionStorage.getItem(form.dataset.draft));
    if (draft) {
      const toggled = new Set(draft.toggled);
      fieldOf(form).value = draft.text;
      for (const box of boxesOf(form)) box.checked = box.defaultChecked !== toggled.has(box.value);
    }
    showState(form);
  }
}

document.addEventListener("input", ({ target }) => {
  if (target.form?.dataset.draft) keepDraft(target.form);
});

document.addEventListener("reset", ({ target: form }) => {
  dropDraft(form);
  form.classList.remove("edited");
});

document.addEventListener("click", ({ target }) => {
  if (!target.dataset.tick) return;
  for (const box of boxesOf(target.form)) box.checked = target.dataset.tick === "all";
  keepDraft(target.form);
});
