// Keeps an open page true to the model, whose file may be replaced at any time.

import { pause, send } from "./requests.js";

async function showCurrentModel() {
  const checksum = await (await send("/checksum")).json();
  if (checksum === document.querySelector("#model").dataset.checksum) return;
  const html = await (await send("/")).text();
  const page = new DOMParser().parseFromString(html, "text/html");
  if (page.title !== document.title) return location.reload(); // it now takes rows in place of texts, or the reverse
  for (const part of ["#model", "#known-topics"]) {
    document.querySelector(part).replaceWith(page.querySelector(part));
  }
  document.querySelector("#trial")?.dispatchEvent(new Event("input", { bubbles: true })); // tags the text again
}

async function followModel() {
  while (true) {
    await pause(1000);
    if (!document.hidden) await showCurrentModel().catch(() => {}); // typing a text reports a server that is down
  }
}

followModel();
