/** The files for the next message: uploading them, and keeping the list across page loads. */

import type { ChatOverlayError } from "../../error.ts";
import type { Attachment, DraftAttachment } from "../../types/state.ts";
import { type LibraryHost, request } from "./requests.ts";
import { fitImage } from "./shrink.ts";

export function createAttachments(host: LibraryHost, lifetime: AbortSignal) {
  const { shell, randomId, stored } = host;
  const key = `${shell.keys[1]}files`;
  const uploads = new Map<string, AbortController>();
  /** What this page uploaded, so that a preview need not fetch it. */
  const blobs = new Map<string, Blob>();
  let session = "";
  let person = "";

  const pathOf = (id: string) => (): string[] => ["sessions", shell.state.sessionId, "attachments", id];

  function show(attachments: readonly DraftAttachment[]): void {
    const ready = attachments.filter(({ status }) => status === "ready");
    if (session) stored("sessionStorage", key, ready.length ? JSON.stringify([session, ready, person]) : "");
    shell.update({ attachments });
  }

  const change = (id: string, changes: Partial<DraftAttachment>): void =>
    show(shell.state.attachments.map((file) => (file.id === id ? { ...file, ...changes } : file)));

  function release(files: readonly { readonly id: string }[]): void {
    show(shell.state.attachments.filter((file) => files.every(({ id }) => id !== file.id)));
  }

  function abortUploads(): void {
    for (const upload of uploads.values()) upload.abort();
  }

  /** A file belongs to the person and the conversation that it was uploaded for. With `session.id`, only the person changes. */
  function followSession(): void {
    const [lastSession, lastPerson] = [session, person];
    person = host.person();
    session = person && shell.state.sessionId;
    if (session === lastSession && person === lastPerson) return;
    if (lastSession) {
      abortUploads();
      blobs.clear();
      stored("sessionStorage", key, "");
      show([]);
    } else if (session) {
      const [savedSession, saved, owner = person] = JSON.parse(stored("sessionStorage", key) || "[]");
      show([...(savedSession === session && owner === person ? saved : []), ...shell.state.attachments]);
    }
  }

  function checkRoom(id: string): Promise<unknown> {
    const files = shell.state.attachments.filter(({ status }) => status !== "failed");
    const sizes = files.slice(0, files.findIndex((file) => file.id === id) + 1).map(({ size }) => size);
    const total = sizes.reduce((sum, size) => sum + size, 0);
    return host.link.ask("fit", { size: sizes.at(-1) ?? 0, count: sizes.length, total });
  }

  /** One at a time, so that each is checked against the final sizes of those before it. */
  let prepared: Promise<unknown> = Promise.resolve();
  function prepare(id: string, file: File): Promise<Blob> {
    const ready = prepared.then(async () => {
      const body = await fitImage(file);
      change(id, { size: body.size });
      await checkRoom(id);
      return body;
    });
    prepared = ready.catch(() => {});
    return ready;
  }

  shell.overlay.subscribe(followSession);
  followSession();
  lifetime.addEventListener("abort", abortUploads);

  return {
    release,
    async attach(file: File): Promise<Attachment> {
      const [id, upload] = [randomId(), new AbortController()];
      const { name, type: mediaType, size } = file;
      uploads.set(id, upload);
      blobs.set(id, file);
      show([...shell.state.attachments, { id, name, mediaType, size, status: "uploading", progress: 0 }]);
      try {
        const body = await prepare(id, file);
        const response = await request(host, pathOf(id), {
          method: "POST",
          query: { name },
          body,
          signal: upload.signal,
          onProgress: (progress) => change(id, { progress }),
        });
        const attachment: Attachment = await response.json();
        if (blobs.has(id)) blobs.set(id, body.slice(0, body.size, attachment.mediaType));
        change(id, { ...attachment, status: "ready", progress: 1 });
        return attachment;
      } catch (error) {
        const { code, message } = error as ChatOverlayError;
        change(id, {
          status: "failed",
          error: { code, message },
        });
        throw error;
      } finally {
        uploads.delete(id);
      }
    },
    async detach(id: string): Promise<void> {
      const isStored = shell.state.attachments.some((file) => file.id === id && file.status === "ready");
      uploads.get(id)?.abort();
      blobs.delete(id);
      release([{ id }]);
      // If this fails, the relay drops the file after a day.
      if (isStored) await request(host, pathOf(id), { method: "DELETE" }).catch(() => {});
    },
    async readAttachment(id: string): Promise<Blob> {
      return blobs.get(id) ?? (await request(host, pathOf(id))).blob();
    },
  };
}
