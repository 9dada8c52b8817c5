/** Assembles the explorer in a shadow root, and keeps it in step with the files. */

import { ChatOverlayError } from "../../error.ts";
import { createWording, loadTranslation } from "../../locales/index.ts";
import { embedTasks } from "../embed/tasks.ts";
import { localFiles } from "../files.ts";
import type { FileEntry } from "../outputs.ts";
import { rootOf } from "../place.ts";
import { fileWords } from "../strings.ts";
import { button, element, iconButton } from "./dom.ts";
import css from "./explorer.css";
import { droppedFiles, type Incoming, importFiles, pickedFiles } from "./import.ts";
import { fromRoot, isWithin } from "./labels.ts";
import type { Explorer, ExplorerOptions } from "./options.ts";
import { Preview } from "./preview.ts";
import { Prompts } from "./prompts.ts";
import { Search, type SearchByMeaning } from "./search.ts";
import { StorageStatus } from "./storage-status.ts";
import { Tree } from "./tree.ts";

/** Changes that come this close together, as in an import, cause one refresh. */
const batchMs = 100;

export async function createExplorer(target: Element | string, options: ExplorerOptions): Promise<Explorer> {
  const parent = typeof target === "string" ? document.querySelector(target) : target;
  if (!parent)
    throw new ChatOverlayError("INVALID_CONFIG", `No element matches "${target}" to hold the explorer.`);
  const root = rootOf(options);
  // Without its language the explorer still works, in English.
  const wording = createWording(options, await loadTranslation(options)?.catch(() => undefined));
  const words = fileWords(wording);
  const { say } = words;
  const host = element("chat-overlay-files" as "div", {
    "data-scheme": options.colorScheme,
    lang: wording.language,
    dir: wording.direction || undefined,
  });
  const shadow = host.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  shadow.adoptedStyleSheets = [sheet];
  parent.append(host);

  // It shows one person's files. Once they have gone, it must neither act on those nor on the next person's.
  const place = {
    get root(): string {
      if (rootOf(options) === root) return root;
      destroy();
      throw new ChatOverlayError("CANCELLED", "The user has changed. Mount the explorer again.");
    },
  };
  const files = localFiles(place);
  if (!(await files.status()).available) {
    const text = say("noStorage");
    shadow.append(element("div", { class: "frame" }, element("p", { class: "hint", role: "status" }, text)));
    return { reveal: async () => {}, destroy: () => host.remove() };
  }

  const prompts = new Prompts(words);
  const storage = new StorageStatus(files, prompts);
  const preview = new Preview(files, words, () => (search.results.hidden ? tree : search).focus());
  const searchByMeaning: SearchByMeaning = async (query, call) => {
    const request = {
      op: "search",
      root: place.root,
      caller: "host",
      args: { query },
    } as const;
    return embedTasks(options).search.run(request, call) as ReturnType<SearchByMeaning>;
  };
  const search = new Search(files, words, searchByMeaning, ({ path, line }) => {
    tree.reveal(path);
    open(path, line);
  });
  const tree = new Tree(files, words, {
    open: ({ path }) => open(path),
    remove: (entry) => remove(entry).catch(prompts.fail),
    fail: prompts.fail,
    selectionChanged() {
      downloadButton.disabled = tree.selected?.kind !== "file";
      deleteButton.disabled = !tree.selected;
    },
  });

  function open(path: string, line?: number): void {
    if (options.onOpen?.({ path, line })) preview.close();
    else preview.show(path, line);
    // In a narrow explorer the preview takes the tree's place.
    if (!tree.node.offsetParent && !search.results.offsetParent) preview.focus();
  }

  async function download({ path, name }: FileEntry): Promise<void> {
    // Untyped, so that the browser neither renames the file nor could show it as a page of this site.
    const href = URL.createObjectURL(
      new Blob([await files.read(path)], { type: "application/octet-stream" }),
    );
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  async function remove({ path, name, kind }: FileEntry): Promise<void> {
    const detail = kind === "file" ? path : say("wholeFolder", { path });
    if ((await prompts.ask(say("askDelete", { name }), detail, ["cancel", "delete"])) === "cancel") return;
    const { undo } = await files.remove(path);
    const restore = (id: string) =>
      files.undo(id).then(() => prompts.tell(say("restored", { name })), prompts.fail);
    prompts.tell(say("deleted", { name }), ...(undo ? [button(say("undo"), () => restore(undo))] : []));
  }

  async function bringIn(folder: string, incoming: Incoming[] | Promise<Incoming[]>): Promise<void> {
    const [first] = await importFiles(files, prompts, folder, await incoming);
    if (first) await tree.reveal(first);
  }

  function picker(attributes: Record<string, string>): HTMLInputElement {
    const input = element("input", { type: "file", hidden: "", ...attributes });
    input.addEventListener("change", () => {
      bringIn(tree.folderAt(), pickedFiles(input.files as FileList)).catch(prompts.fail);
      input.value = "";
    });
    return input;
  }

  const withSelected = (act: (entry: FileEntry) => Promise<void>) => () =>
    tree.selected && act(tree.selected).catch(prompts.fail);
  const [filePicker, folderPicker] = [picker({ multiple: "" }), picker({ webkitdirectory: "" })];
  const downloadButton = iconButton("download", say("download"), withSelected(download));
  const deleteButton = iconButton("remove", say("delete"), withSelected(remove));
  const toolbar = element(
    "div",
    { class: "toolbar", part: "toolbar" },
    element("h2", {}, say("files")),
    iconButton("importFiles", say("importFiles"), () => filePicker.click()),
    iconButton("importFolder", say("importFolder"), () => folderPicker.click()),
    downloadButton,
    deleteButton,
  );
  const browser = element("div", { class: "browser" }, search.form, search.results, tree.node);
  const side = [toolbar, browser, preview.node, prompts.notice, storage.node];
  const frame = element("div", { class: "frame", part: "frame" }, ...side);
  shadow.append(frame, filePicker, folderPicker, prompts.dialog);

  frame.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    frame.dataset.drop = say("drop", { path: tree.folderAt(event.target) });
  });
  frame.addEventListener("dragleave", () => delete frame.dataset.drop);
  frame.addEventListener("drop", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    delete frame.dataset.drop;
    bringIn(tree.folderAt(event.target), droppedFiles(event.dataTransfer)).catch(prompts.fail);
  });
  // Typing here must not set off the host's single-key shortcuts.
  frame.addEventListener("keydown", (event) => event.ctrlKey || event.metaKey || event.stopPropagation());

  const changed: string[] = [];
  let timer: ReturnType<typeof setTimeout> | undefined;
  function refresh(paths: string[]): Promise<unknown> {
    const shown = preview.path;
    if (shown && paths.some((path) => isWithin(shown, path))) preview.show(shown);
    search.refresh();
    return Promise.all([tree.refresh(paths), storage.refresh()]).catch(prompts.fail);
  }
  const stopWatching = localFiles({ root }).onChange(({ path, from }) => {
    if (!changed.length) timer = setTimeout(() => refresh(changed.splice(0)), batchMs);
    changed.push(path, from ?? path);
  });

  // The chat asks for this when a cited file is clicked.
  const openCited = (event: Event): void => {
    if (event.defaultPrevented || !host.isConnected) return;
    event.preventDefault();
    const { path, line } = (event as CustomEvent<{ path: string; line?: number }>).detail;
    tree.reveal(fromRoot(path));
    open(fromRoot(path), line);
  };
  addEventListener("chat-overlay:open-file", openCited);

  function destroy(): void {
    removeEventListener("chat-overlay:open-file", openCited);
    stopWatching();
    clearTimeout(timer);
    search.cancel();
    host.remove();
  }

  await refresh(["/"]);
  return { reveal: (path) => tree.reveal(fromRoot(path)), destroy };
}
