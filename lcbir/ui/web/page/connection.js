// Keeps a tab in step with a server that has restarted, or has forgotten it during a sleep.

import { element } from "../common/dom.js";
import { STATUS_UNAUTHORIZED } from "../common/server.js";

// How often to ask whether the server wants its password again.
const POLL_MILLISECONDS = 3000;
// After reconnecting, Streamlit is given this long before the page is run again.
const RECONNECT_MILLISECONDS = 100;
const CONNECTION_ATTRIBUTE = "data-test-connection-state";

// Streamlit supplies the means to do this when it mounts the component.
let rerunPage = () => {};

/** Asks for the password in a dialog, and resolves when that closes. */
function askForPassword() {
  const field = element("input", { type: "password", name: "password", autofocus: "" });
  const message = element("p", {}, "lcbir has restarted, and wants its password.");
  const onsubmit = async (event) => {
    event.preventDefault();
    const body = new URLSearchParams({ password: field.value });
    const response = await fetch("./", { method: "POST", body }).catch(() => null);
    if (response?.ok) dialog.close();
    else
      message.textContent = response ? "That is not the password." : "The server does not answer.";
  };
  const label = element("label", {}, "Password ", field);
  const form = element("form", { onsubmit }, message, label, " ", element("button", {}, "Open"));
  const style = "padding: 1.5rem; border-radius: 12px; font-family: sans-serif";
  const dialog = element("dialog", { style }, form);
  // Streamlit's own dialog about the lost server makes all else in the body inert.
  document.documentElement.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve();
    };
  });
}

async function pollServer() {
  const response = document.hidden ? null : await fetch("_stcore/health").catch(() => null);
  if (response?.status === STATUS_UNAUTHORIZED) await askForPassword();
  setTimeout(pollServer, POLL_MILLISECONDS);
}

/** Reruns the page on reconnecting, as a server that has lost the session knows nothing of it. */
function rerunOnReconnection() {
  const app = document.querySelector(`[${CONNECTION_ATTRIBUTE}]`);
  const observer = new MutationObserver(() => {
    if (app.getAttribute(CONNECTION_ATTRIBUTE) === "CONNECTED")
      setTimeout(rerunPage, RECONNECT_MILLISECONDS);
  });
  observer.observe(app, { attributeFilter: [CONNECTION_ATTRIBUTE] });
}

setTimeout(pollServer, POLL_MILLISECONDS);
rerunOnReconnection();
// uploader.js sends this when an upload ends after the tab has left its page.
addEventListener("lcbir-uploaded", () => {
  const isDialogOpen = Boolean(document.querySelector("[role=dialog]")); // a rerun would close it
  if (!isDialogOpen) rerunPage();
});

export default function mount({ setTriggerValue }) {
  rerunPage = () => setTriggerValue("rerun", true);
}
