// A drop zone that sends files to the server's disk, one at a time. A file here is [name, File].

import { button, element } from "../common/dom.js";
import { post, request, routeUrl, STATUS_GONE } from "../common/server.js";

// The status names at most this many files that failed.
const MAX_LISTED_FAILURES = 10;

/** Returns the files of a dropped file or folder, each under its path within the drop. */
async function listFiles(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [[entry.fullPath.slice(1), file]];
  }
  const reader = entry.createReader();
  const lists = [];
  for (;;) {
    // A folder's entries come a part at a time, and then none.
    const children = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!children.length) return lists.flat();
    for (const child of children) lists.push(await listFiles(child));
  }
}

/** Returns a random UUID. `crypto.randomUUID` exists only on localhost and over HTTPS. */
function makeBatchId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Shows a banner that stays if the tab goes to another page. In a dialog, it goes within that. */
function showBanner(statusNode, ...children) {
  const host = statusNode.getRootNode().host?.closest("[role=dialog]") ?? document.body;
  const banners =
    host.querySelector(":scope > .uploads") ??
    host.appendChild(element("div", { class: "uploads" }));
  return banners.appendChild(element("div", { class: "uploading", role: "status" }, children));
}

/** Sends a batch's files, and returns how many arrived and a sentence for each failure. */
async function sendFiles(files, batch, collection, statusNode) {
  const destination = collection ? ` to ${collection.split("/").pop()}` : "";
  const controller = new AbortController();
  const { signal } = controller;
  const progressNode = element("span");
  const banner = showBanner(
    statusNode,
    progressNode,
    button("Stop", () => controller.abort()),
  );
  const failures = [];
  let arrivedCount = 0;
  for (const [index, [name, body]] of files.entries()) {
    const position = `${index + 1} of ${files.length}`;
    progressNode.textContent = `Uploading ${position}${destination}. Keep this tab open.`;
    try {
      await request(routeUrl("upload", { batch, name, collection }), {
        method: "PUT",
        body,
        signal,
      });
      arrivedCount += 1;
    } catch (error) {
      if (!signal.aborted) failures.push(`${name} was not uploaded. ${error.message}`);
      if (error.status === STATUS_GONE) break;
    }
    if (signal.aborted) break;
  }
  if (signal.aborted)
    failures.unshift(`Stopped, with ${arrivedCount} of ${files.length} uploaded.`);
  banner.remove();
  return { arrivedCount, failures };
}

/**
 * Uploads some files as one batch, and returns its id if any arrived. A batch belongs to the
 * collection that it began in, and goes on if the tab shows another page.
 */
async function uploadBatch(pendingFiles, collection, statusNode) {
  const files = await pendingFiles;
  const batch = makeBatchId();
  const warnOfLeaving = (event) => event.preventDefault();
  addEventListener("beforeunload", warnOfLeaving);
  statusNode.textContent = "";
  const { arrivedCount, failures } = await sendFiles(files, batch, collection, statusNode);
  if (collection)
    await post("index", { batch, collection }).catch((error) => failures.push(error.message));
  removeEventListener("beforeunload", warnOfLeaving);

  const lines = failures.slice(0, MAX_LISTED_FAILURES);
  if (failures.length > lines.length) lines.push(`and ${failures.length - lines.length} more`);
  statusNode.textContent = lines.join("\n");
  const hasLeftPage = !statusNode.isConnected;
  if (hasLeftPage) dispatchEvent(new Event("lcbir-uploaded"));
  if (hasLeftPage && failures.length) alert(statusNode.textContent);
  return arrivedCount > 0 ? batch : null;
}

/** Returns a hidden file input and the button that opens it. */
function drawChooser(label, attributes, onFiles) {
  const input = element("input", { type: "file", hidden: "", ...attributes });
  input.onchange = () => {
    onFiles([...input.files].map((file) => [file.webkitRelativePath || file.name, file]));
    input.value = "";
  };
  return [input, button(label, () => input.click())];
}

/** Streamlit calls this on each run of the page. The zone is drawn once, and reads the latest. */
export default function mount({ parentElement, data, setTriggerValue }) {
  parentElement.latest = { collection: data.collection, setTriggerValue };
  if (parentElement.querySelector(".zone")) return;
  const statusNode = element("p", { role: "status" });
  const upload = async (pendingFiles) => {
    const batch = await uploadBatch(pendingFiles, parentElement.latest.collection, statusNode);
    if (batch && statusNode.isConnected) parentElement.latest.setTriggerValue("batch", batch);
  };
  const ondrop = (event) => {
    event.preventDefault();
    const entries = [...event.dataTransfer.items]
      .map((item) => item.webkitGetAsEntry())
      .filter(Boolean);
    upload(Promise.all(entries.map(listFiles)).then((lists) => lists.flat()));
  };
  const zone = element(
    "div",
    { class: "zone bar", ondrop, ondragover: (event) => event.preventDefault() },
    element("span", { class: "note" }, data.prompt),
    drawChooser("Choose files", { multiple: "" }, upload),
    data.collection && drawChooser("Choose a folder", { webkitdirectory: "" }, upload),
  );
  parentElement.append(zone, statusNode);
}
