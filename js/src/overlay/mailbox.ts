/** Where the runtime leaves its notices, and orders the texts that it wants of each event, to be copied into its memory. */

import type { Runtime } from "../../generated/sdk.js";
import type { Notice } from "./notices.ts";

type Members = Record<string, unknown> | undefined;

/** A member of each event that the runtime wants at `address`: two bytes of length, then UTF-8. */
interface Order {
  readonly within: string;
  readonly key: string;
  readonly address: number;
  readonly room: number;
  /** What is there now. */
  text: string;
}

/** The second, third and fourth are within one member of the event. */
type Orders = [Order, Order, Order, Order, Order, Order];

/** An engine looks up a string that has been a key more quickly than an equal one. */
const interned = (key: string): string => Object.keys({ [key]: 0 })[0] as string;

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

  /**
   * Offers the runtime an event. What it does not take as a delta must go to `frame`.
   * `arrival` is the time for an event of the runtime's own stream, and 0 for one from the integrator's code.
   */
  offer(runtime: Runtime, stream: number, event: unknown, arrival: number): boolean {
    const index = this.#copy(event as Members) ? runtime.append(arrival, stream, !arrival) : -1;
    if (index < 0) return false;
    const orders = this.#orders as Orders;
    this.#add(["text", index, orders[0].text, orders[1].text]);
    return true;
  }

  post(json: string): void {
    for (const notice of JSON.parse(json)) this.#add(notice);
  }

  #add(notice: Notice): void {
    if (this.#notices) this.#notices.push(notice);
    else this.#notices = [notice];
  }

  order(memory: WebAssembly.Memory, within: string, key: string, address: number, room: number): void {
    this.#memory = memory;
    this.#orders.push({ within: interned(within), key: interned(key), address, room, text: "" });
  }

  /** Spelled out, since a read that always has the same key is several times as quick. */
  #copy(event: Members): boolean {
    const orders = this.#orders as Orders;
    const inner = event?.[orders[1].within] as Members;
    return (
      !!event &&
      !!inner &&
      this.#put(orders[0], event[orders[0].key]) &&
      this.#put(orders[1], inner[orders[1].key]) &&
      this.#put(orders[2], inner[orders[2].key]) &&
      this.#put(orders[3], inner[orders[3].key]) &&
      this.#put(orders[4], event[orders[4].key]) &&
      this.#put(orders[5], event[orders[5].key])
    );
  }

  /** Returns false unless the member is a text that arrives exactly as it is. */
  #put(order: Order, member: unknown): boolean {
    const text = member ?? "";
    if (text === order.text) return true;
    if (typeof text !== "string" || text.length * 3 > order.room) return false;
    order.text = this.#write(text, order.address) ? text : text.replace(/\p{Cs}/gu, "\ufffd");
    return order.text === text;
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
