// A drop zone that sends files to the server's disk one at a time.

import { button, el, post, request, route } from "./dom.js";

async function filesUnder(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [[entry.fullPath.slice(1), file]];
  }
  const reader = entry.createReader();
  const found = [];
  for (;;) {
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return found.flat();
    for (const inner of entries) found.push(await filesUnder(inner));
  }
}

// A batch belongs to the collection that it began in, and goes on if the tab shows another page.
async function upload(listing, collection, status) {
  const files = await listing;
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  const batch = [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  const where = collection && ` to ${collection.split("/").pop()}`;
  const failures = [];
  const stopper = new AbortController();
  const progress = el("span");
  const banner = el("div", { class: "uploading", role: "status" }, progress, button("Stop", () => stopper.abort()));
  const warn = (event) => event.preventDefault();
  let arrived = 0;
  addEventListener("beforeunload", warn);
  status.textContent = "";
  const host = status.getRootNode().host?.closest("[role=dialog]") ?? document.body;
  (host.querySelector(":scope > .uploads") ?? host.appendChild(el("div", { class: "uploads" }))).append(banner);
  for (const [i, [name, body]] of files.entries()) {
    progress.textContent = `Uploading ${i + 1} of ${files.length}${where}. Keep this tab open.`;
    const sent = request(route("upload", { batch, name, collection }), { method: "PUT", body, signal: stopper.signal });
    const error = await sent.then(() => void (arrived += 1), (failure) => failure);
    if (stopper.signal.aborted) failures.unshift(`Stopped, with ${arrived} of ${files.length} uploaded.`);
    else if (error) failures.push(`${name} was not uploaded: ${error.message}`);
    if (stopper.signal.aborted || error?.status === 410) break;
  }
  banner.remove();
  if (collection) await post("index", { batch, collection }).catch((error) => failures.push(error.message));
  removeEventListener("beforeunload", warn);
  status.textContent = failures.slice(0, 10).join("\n");
  if (failures.length > 10) status.append(`\nand ${failures.length - 10} more`);
  if (!status.isConnected) dispatchEvent(new Event("lcbir-uploaded"));
  if (failures.length && !status.isConnected) alert(status.textContent);
  return arrived > 0 && batch;
}

export default function ({ parentElement, data, setTriggerValue }) {
  Object.assign(parentElement, { collection: data.collection, done: (batch) => setTriggerValue("batch", batch) });
  if (parentElement.querySelector(".zone")) return;
  const status = el("p", { role: "status" });
  const send = async (files) => {
    const batch = await upload(files, parentElement.collection, status);
    if (batch && status.isConnected) parentElement.done(batch);
  };
  const chooser = (label, attributes) => {
    const input = el("input", { type: "file", hidden: "", ...attributes });
    input.onchange = () => {
      send([...input.files].map((file) => [file.webkitRelativePath || file.name, file]));
      input.value = "";
    };
    return [input, button(label, () => input.click())];
  };
  const ondrop = (event) => {
    event.preventDefault();
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry());
    send(Promise.all(entries.filter(Boolean).map(filesUnder)).then((found) => found.flat()));
  };
  const zone = el(
    "div",
    { class: "zone bar", ondrop, ondragover: (event) => event.preventDefault() },
    el("span", { class: "note" }, data.prompt),
    chooser("Choose files", { multiple: "" }),
    data.collection && chooser("Choose a folder", { webkitdirectory: "" }),
  );
  parentElement.append(zone, status);
}
