/**
 * Loads WASM modules and worker scripts, the same way for both installs. By script tag they are files
 * beside the loader; from npm they are lazy chunks. The `assets` option names a folder to use instead.
 * A success is kept for the page's life, and a failure is forgotten, so the next call tries again.
 */

import { embedded, files, home } from "virtual:assets";
import { ChatOverlayError } from "./error.ts";

export interface LoadedModule {
  readonly name: string;
  readonly module: WebAssembly.Module;
  readonly bytes: number;
  /** From the request to the compiled module. */
  readonly loadMs: number;
}

interface ScriptUrlPolicy {
  createScriptURL(url: string): string;
}
declare const trustedTypes:
  | { createPolicy(name: string, rules: ScriptUrlPolicy): ScriptUrlPolicy }
  | undefined;

/** Every module compiled so far, for diagnostics. */
export const loadedModules: LoadedModule[] = [];

/** The URL of every asset fetched so far, for offline use. */
export const fetchedUrls: string[] = [];

const loads = new Map<string, Promise<unknown>>();
let folder = home;
let policy: ScriptUrlPolicy | undefined;

/** Applies the `assets` option: the URL of a copy of dist/cdn/. It holds for the whole page. */
export function setAssetFolder(url: string | URL | undefined): void {
  if (url) folder = new URL(`${url}`.replace(/\/?$/, "/"), globalThis.document?.baseURI).href;
}

function once<T>(key: string, load: () => Promise<T>): Promise<T> {
  if (!loads.has(key)) {
    const loading = load();
    loads.set(key, loading);
    loading.catch(() => loads.delete(key));
  }
  return loads.get(key) as Promise<T>;
}

function urlOf(key: string): URL | undefined {
  return folder ? new URL(files[key] ?? key, folder) : undefined;
}

async function read(key: string): Promise<Uint8Array<ArrayBuffer>> {
  const url = urlOf(key);
  try {
    if (embedded && !url) {
      const chunk = embedded[key];
      if (!chunk) throw new Error("this build does not include it");
      const binary = atob((await chunk()).default);
      const bytes = new Uint8Array(binary.length);
      for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
      return bytes;
    }
    const response = await fetch(url as URL);
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    // Bytes, not `compileStreaming`, so that the content type does not matter.
    const bytes = new Uint8Array(await response.arrayBuffer());
    if (/^\s*</.test(new TextDecoder().decode(bytes.subarray(0, 256)))) throw new Error("it is an HTML page");
    fetchedUrls.push(`${url}`);
    return bytes;
  } catch (cause) {
    throw new ChatOverlayError(
      "LOAD_FAILED",
      `Could not load ${url ?? key}: ${(cause as Error).message}. Check the network, or serve a copy of chat-overlay/dist/cdn and set the "assets" option to its URL.`,
      { cause },
    );
  }
}

/** Compiles a module. It can be posted to a worker, so workers load nothing themselves. */
export function loadWasm(name: string): Promise<WebAssembly.Module> {
  const key = `${name}.wasm`;
  return once(key, async () => {
    const started = performance.now();
    const bytes = await read(key);
    try {
      const module = await WebAssembly.compile(bytes);
      loadedModules.push({ name, module, bytes: bytes.length, loadMs: performance.now() - started });
      return module;
    } catch (cause) {
      throw new ChatOverlayError(
        "WASM_UNAVAILABLE",
        `Could not compile ${urlOf(key) ?? key}: ${(cause as Error).message}. The browser needs WebAssembly, and a Content-Security-Policy needs 'wasm-unsafe-eval'.`,
        { cause },
      );
    }
  });
}

/** Fetches a worker's script without starting it, and resolves to the URL that it starts from. */
export function loadWorker(name: string): Promise<string> {
  const key = `${name}-worker.js`;
  return once(key, async () => {
    // Read even where the URL will do, since a worker that fails to load does not say why.
    const script = await read(key);
    const url = urlOf(key);
    if (url?.origin === location.origin) return url.href;
    return URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  });
}

/** Starts a new worker. If the page's policy forbids it, some browsers say so only by its `error` event. */
export async function startWorker(name: string): Promise<Worker> {
  const url = await loadWorker(name);
  try {
    if (typeof trustedTypes !== "undefined") {
      policy ??= trustedTypes.createPolicy("chat-overlay", { createScriptURL: (ours) => ours });
    }
    return new Worker(policy?.createScriptURL(url) ?? url, { name: `chat-overlay ${name}` });
  } catch (cause) {
    throw new ChatOverlayError(
      "WORKER_FAILED",
      `Could not start the ${name} worker: ${(cause as Error).message}. Allow "worker-src blob:" and "trusted-types chat-overlay", or set the "assets" option to a folder on this origin.`,
      { cause },
    );
  }
}
