// Exports that are under way. Each goes on, through other views and a reload, until it is done or stopped.

import { post, Refusal } from "./api.js";
import { openDialog } from "./dialog.js";
import { button, h } from "./dom.js";
import { report, toast } from "./toast.js";

export const downloads = h("div", { class: "downloads" });

/** Jobs are numbered anew by each server, and each server has its own path. */
const STORED = `exports at ${location.pathname}`;
/** @type {Map<number, string>} */
const running = new Map(JSON.parse(sessionStorage[STORED] ?? "[]"));

function remember() {
  sessionStorage[STORED] = JSON.stringify([...running]);
}

/** @param {{ name: string, file: number, warnings: string[] }} exported */
function deliver({ name, file, warnings }) {
  h("a", { href: `download/${file}/${encodeURIComponent(name)}`, download: name }).click();
  // A dialog would take the keys from someone who has gone on naming.
  const show = () => openDialog(name, ...warnings.map((warning) => h("p", {}, warning)));
  const notice = h("div", { class: "toast" }, h("span", {}, `${name} comes with a warning.`));
  notice.append(button("Read it", () => (notice.remove(), show())));
  if (warnings.length > 0) downloads.append(notice);
  toast(`Downloading ${name}`);
}

/**
 * Shows an export's progress, and downloads its file.
 * @param {number} job
 * @param {string} title
 */
async function follow(job, title) {
  running.set(job, title);
  remember();
  const bar = h("progress", { "aria-label": "Exported so far" });
  const stop = button("Stop", async () => {
    running.delete(job);
    await post(`export/${job}/stop`, {});
    toast(`Stopped: ${title}`);
  });
  const row = h(
    "div",
    { class: "toast", role: "group", "aria-label": `Exporting: ${title}` },
    title,
    bar,
    stop,
  );
  while (running.has(job)) {
    const reply = await post(`export/${job}`, {}).catch((error) => ({ error }));
    if ("share" in reply) {
      if (reply.share > 0) bar.value = reply.share;
      if (!row.isConnected) downloads.append(row);
      continue;
    }
    if ("file" in reply) deliver(reply);
    else if (running.has(job)) report(reply.error);
    // Only the server's word ends a job: the request may have been cut short by a reload.
    if ("error" in reply && !(reply.error instanceof Refusal)) break;
    running.delete(job);
  }
  row.remove();
  remember();
}

/** @param {Format} format @param {object} options */
export async function startExport(format, options) {
  follow(await post("export", { format: format.id, ...options }), format.title);
}

running.forEach((title, job) => follow(job, title));
