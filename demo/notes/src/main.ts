/** The notes app: an assistant, a file explorer and an editor, all on the same OPFS folder. */

import { createChatOverlay } from "chat-overlay";
import type { Diagnostics } from "chat-overlay/devtools";
import { localFiles, localTools, mountExplorer } from "chat-overlay/local";
import { Editor } from "./editor.ts";
import { hasCode } from "./note.ts";
import { byId } from "./page.ts";
import { addSamples } from "./samples.ts";

const root = "assistant";
const lastOpenKey = "notes:v1:last-open";
const editable = /\.(md|markdown|txt|csv|json|toml|ya?ml|py|js|ts|rs|css)$/i;

const files = localFiles({ root });
const overlay = createChatOverlay({
  relay: "/assistant",
  app: "notes",
  tools: localTools({ root, write: true }),
  suggestions: [
    "Browse OPFS /notes",
    "Search my local project for TODOs.",
    "Read /notes/today.md",
    "Write /notes/output.md",
    "Save a summary of this conversation.",
  ],
  theme: { brand: "Notes assistant", welcome: "I can read, search and write your notes. I ask before I do." },
});
overlay.mount(document.body);
overlay.subscribe(({ open }) => document.body.classList.toggle("chatting", open));

let diagnostics: Diagnostics | undefined;
byId("diagnostics").addEventListener("click", async () => {
  const { openDiagnostics } = await import("chat-overlay/devtools");
  diagnostics?.close();
  diagnostics = openDiagnostics(overlay);
});
byId("toggle-files").addEventListener("click", () => showFiles(byId("toggle-files").ariaExpanded !== "true"));

/** On a phone the explorer and the editor take turns. */
function showFiles(isShown: boolean): void {
  byId("toggle-files").ariaExpanded = `${isShown}`;
}

async function createNote(): Promise<string> {
  for (let number = 1; ; number++) {
    try {
      return (await files.write(`/notes/untitled${number > 1 ? `-${number}` : ""}.md`, "")).path;
    } catch (error) {
      if (!hasCode(error, "CONFLICT")) throw error;
    }
  }
}

async function startWorkspace(): Promise<void> {
  const editor = new Editor(files, overlay, (path) => {
    localStorage.setItem(lastOpenKey, path ?? "");
    if (path) explorer.then(({ reveal }) => reveal(path));
  });
  const open = (...args: Parameters<Editor["open"]>) => {
    showFiles(false);
    return editor.open(...args);
  };
  const explorer = mountExplorer("#files", {
    root,
    onOpen({ path, line }) {
      if (editable.test(path)) open(path, { line }).catch(editor.fail);
      return editable.test(path);
    },
  });
  if (!(await files.status()).available) {
    byId("nothing").textContent =
      "Notes need file storage, which this browser withholds. The chat still works.";
    return void byId("nothing").removeAttribute("hidden");
  }
  const newNote = byId<HTMLButtonElement>("new-note");
  newNote.disabled = false;
  newNote.addEventListener("click", () =>
    createNote()
      .then((path) => open(path, { edit: true }))
      .catch(editor.fail),
  );
  await addSamples(files).catch(editor.fail);
  await open(localStorage.getItem(lastOpenKey) || "/notes/today.md").catch(() => {
    byId("nothing").hidden = false;
  });
}

async function prepareForOffline(): Promise<void> {
  if (!navigator.serviceWorker) return;
  await navigator.serviceWorker.register("service-worker.js");
  await Promise.all([navigator.serviceWorker.ready, overlay.prefetch(), import("chat-overlay/devtools")]);
  const paint = () => {
    byId("network").textContent = navigator.onLine ? "Ready for offline use" : "Offline: messages will wait";
    byId("network").classList.toggle("offline", !navigator.onLine);
  };
  for (const event of ["online", "offline"]) addEventListener(event, paint);
  paint();
}

startWorkspace()
  .then(prepareForOffline)
  .catch((error) => {
    byId("network").textContent = "Not available offline";
    byId("network").classList.add("offline");
    reportError(error);
  });
