// Shows the topics of a text as it is typed. The server renders and escapes the HTML.

import { pause, send } from "./requests.js";

const result = () => document.querySelector("#tried");

async function topicsOf(text) {
  if (!text.trim()) return "";
  const response = await send("/try", { text: text.toWellFormed() });
  return response.text();
}

// The message takes the place of the topics, which are those of an earlier text.
function showFailure(error) {
  const message = document.createElement("p");
  message.className = "notice";
  message.role = "alert";
  message.textContent = error.message;
  result().replaceChildren(message);
}

document.addEventListener("input", async ({ target: field }) => {
  if (field.id !== "trial") return;
  const text = field.value;
  const isCurrent = () => field.value === text;
  await pause(150);
  if (!isCurrent()) return;
  try {
    const html = await topicsOf(text);
    if (isCurrent()) result().innerHTML = html;
  } catch (error) {
    if (isCurrent()) showFailure(error);
  }
});
