// Keeps a tab in step with a server that has restarted, or has forgotten it during a sleep.

import { el } from "./dom.js";

const CHECK_MILLISECONDS = 3000;

function ask() {
  const field = el("input", { type: "password", name: "password", autofocus: "" });
  const note = el("p", {}, "lcbir has restarted, and wants its password.");
  const onsubmit = async (event) => {
    event.preventDefault();
    const body = new URLSearchParams({ password: field.value });
    const answer = await fetch("./", { method: "POST", body }).catch(() => null);
    if (answer?.ok) dialog.close();
    else note.textContent = answer ? "That is not the password." : "The server does not answer.";
  };
  const form = el("form", { onsubmit }, note, el("label", {}, "Password ", field), " ", el("button", {}, "Open"));
  const dialog = el("dialog", { style: "padding: 1.5rem; border-radius: 12px; font-family: sans-serif" }, form);
  // Streamlit's own dialog about the lost server makes all else in the body inert.
  document.documentElement.append(dialog);
  dialog.showModal();
  return new Promise((done) => (dialog.onclose = () => done(dialog.remove())));
}

async function watch() {
  const answer = !document.hidden && (await fetch("_stcore/health").catch(() => null));
  if (answer?.status === 401) await ask();
  setTimeout(watch, CHECK_MILLISECONDS);
}

setTimeout(watch, CHECK_MILLISECONDS);

// A server that has lost the tab's session knows nothing of the page until all of it is run again.
let rerun = () => {};
const app = document.querySelector("[data-test-connection-state]");
const reconnected = () => app.dataset.testConnectionState === "CONNECTED" && setTimeout(rerun, 100);
new MutationObserver(reconnected).observe(app, { attributeFilter: ["data-test-connection-state"] });
// Running the page again would close a dialog.
addEventListener("lcbir-uploaded", () => document.querySelector("[role=dialog]") || rerun());

export default function ({ setTriggerValue }) {
  rerun = () => setTriggerValue("rerun", Date.now());
}
