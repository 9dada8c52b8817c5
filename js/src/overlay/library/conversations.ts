/** The list of a person's conversations, and renaming and deleting them. */

import type { Conversation } from "../../types/state.ts";
import { type LibraryHost, needRelay, request } from "./requests.ts";

export function createConversations(host: LibraryHost, signal: AbortSignal) {
  const { shell, randomId } = host;
  const otherTabs = "document" in globalThis ? new BroadcastChannel(`${shell.keys[1]}list`) : undefined;
  let latestRound = 0;
  let shownRound = 0;

  async function listConversations(): Promise<readonly Conversation[]> {
    const round = ++latestRound;
    const response = await request(host, () => ["sessions"]);
    const person = host.person();
    const { sessions } = await response.json();
    if (person !== host.person()) return listConversations();
    if (round > shownRound && JSON.stringify(sessions) !== JSON.stringify(shell.state.conversations))
      shell.update({ conversations: sessions });
    shownRound = Math.max(round, shownRound);
    return sessions;
  }

  /** A list that is out of date does no harm, and the next change fetches it again. */
  const refresh = async (): Promise<unknown> =>
    shell.state.conversations && shell.state.connection !== "idle" && listConversations().catch(() => {});

  async function changed(): Promise<void> {
    if (signal.aborted) return;
    otherTabs?.postMessage(null);
    await refresh();
  }

  /** `session` is empty for all of them. */
  async function erase(path: string[], session: string): Promise<void> {
    await request(host, () => path, { method: "DELETE" });
    const isOpen = !session || session === shell.state.sessionId;
    // Choosing a fixed session again still sets apart what was waiting for it.
    if (isOpen) await host.ask("choose", { session: shell.config.session?.id || randomId() });
    await host.ask("deleted", { session });
    await changed();
  }

  let seen = shell.state;
  shell.overlay.subscribe((state) => {
    const hasMoved = state.hydrated && (!seen.hydrated || state.runId !== seen.runId);
    seen = state;
    if (hasMoved) refresh();
  });
  otherTabs?.addEventListener("message", refresh);
  signal.addEventListener("abort", () => otherTabs?.close());

  return {
    listConversations,
    async renameConversation(session: string, title: string): Promise<void> {
      needRelay(host);
      const conversations = shell.state.conversations?.map((one) =>
        one.id === session ? { ...one, title } : one,
      );
      // The list shows it at once, as it may wait in the outbox for long. A refusal puts the old title back.
      shell.update({ conversations });
      await host.ask("command", { name: "session.rename", session, payload: { title } }).finally(changed);
    },
    deleteConversation: (id: string): Promise<void> => erase(["sessions", id], id),
    eraseConversations: (): Promise<void> => erase(["me"], ""),
  };
}
