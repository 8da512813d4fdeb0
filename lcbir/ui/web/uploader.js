// A drop zone that sends files to the server's disk one at a time.

import { button, el, request, route } from "./dom.js";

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

async function upload(files, status, done) {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  const batch = [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  const failures = [];
  for (const [i, [name, body]] of files.entries()) {
    status.textContent = `Uploading ${i + 1} of ${files.length}. Stay on this page.`;
    await request(route("upload", { batch, name }), { method: "PUT", body }).catch((error) =>
      failures.push(`${name} was not uploaded: ${error.message}`),
    );
  }
  status.textContent = failures.slice(0, 10).join("\n");
  if (failures.length > 10) status.append(`\nand ${failures.length - 10} more`);
  if (failures.length < files.length) done(batch);
}

export default function ({ parentElement, data, setTriggerValue }) {
  parentElement.done = (batch) => setTriggerValue("batch", batch);
  if (parentElement.querySelector(".zone")) return;
  const status = el("p", { role: "status" });
  const send = (files) => upload(files, status, (batch) => parentElement.done(batch));
  const chooser = (label, attributes) => {
    const input = el("input", { type: "file", hidden: "", ...attributes });
    input.onchange = () => {
      send([...input.files].map((file) => [file.webkitRelativePath || file.name, file]));
      input.value = "";
    };
    return [input, button(label, () => input.click())];
  };
  const ondrop = async (event) => {
    event.preventDefault();
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry());
    send((await Promise.all(entries.filter(Boolean).map(filesUnder))).flat());
  };
  const zone = el(
    "div",
    { class: "zone bar", ondrop, ondragover: (event) => event.preventDefault() },
    el("span", { class: "note" }, data.prompt),
    chooser("Choose files", { multiple: "" }),
    data.folders && chooser("Choose a folder", { webkitdirectory: "" }),
  );
  parentElement.append(zone, status);
}
