/** What the runtime calls while it runs: it leaves its notices here, and has texts copied into its memory. */

import type { Runtime } from "../../generated/sdk.js";
import type { Notice } from "./notices.ts";

type Members = Record<string, unknown> | undefined;

/** A member of each frame that the runtime wants at `address`: two bytes of length, then UTF-8. */
interface Order {
  readonly within: string;
  readonly key: string;
  readonly address: number;
  readonly room: number;
  /** What is there now. */
  text: string;
}

const encoder = new TextEncoder();

export class Mailbox {
  readonly #orders: Order[] = [];
  #notices?: Notice[];
  #memory!: WebAssembly.Memory;
  #bytes = new Uint8Array();

  take(): Notice[] | undefined {
    const notices = this.#notices;
    this.#notices = undefined;
    return notices;
  }

  /** Offers the runtime an event from the integrator's code. What it does not take as a delta must go to `frame`. */
  offer(runtime: Runtime, stream: number, event: object): boolean {
    const index = this.copy(event as Members) ? runtime.append(stream) : -1;
    if (index >= 0) this.postText(index);
    return index >= 0;
  }

  post(json: string): void {
    for (const notice of JSON.parse(json)) this.#add(notice);
  }

  #add(notice: Notice): void {
    if (this.#notices) this.#notices.push(notice);
    else this.#notices = [notice];
  }

  postText(index: number): void {
    const orders = this.#orders as [Order, Order];
    this.#add(["text", index, orders[0].text, orders[1].text]);
  }

  order(memory: WebAssembly.Memory, within: string, key: string, address: number, room: number): void {
    this.#memory = memory;
    this.#orders.push({ within, key, address, room, text: "" });
  }

  /** Returns false unless each member is a text that arrives exactly as it is. */
  copy(frame: Members): boolean {
    for (let index = 0; index < this.#orders.length; index++) {
      const order = this.#orders[index] as Order;
      const text = (order.within ? (frame?.[order.within] as Members) : frame)?.[order.key] ?? "";
      if (text === order.text) continue;
      if (typeof text !== "string" || text.length * 3 > order.room) return false;
      order.text = text;
      if (!this.#write(text, order.address)) {
        order.text = text.replace(/\p{Cs}/gu, "\ufffd");
        if (order.text !== text) return false;
      }
    }
    return true;
  }

  /** Returns whether the text is ASCII, for which a loop is much quicker than the encoder. */
  #write(text: string, address: number): boolean {
    // A memory that grows empties its views.
    if (!this.#bytes.length) this.#bytes = new Uint8Array(this.#memory.buffer);
    const bytes = this.#bytes;
    let length = 0;
    while (length < text.length) {
      const code = text.charCodeAt(length);
      if (code > 127) break;
      bytes[address + 2 + length++] = code;
    }
    const isAscii = length === text.length;
    if (!isAscii) length = encoder.encodeInto(text, bytes.subarray(address + 2)).written;
    bytes[address] = length;
    bytes[address + 1] = length >> 8;
    return isAscii;
  }
}
