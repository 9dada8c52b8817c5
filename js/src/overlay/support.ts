/** All that calls the integrator's code: definitions, their handlers, and a transport. A plain chat never loads it. */

export { applyStandardSchema } from "../schema/index.ts";
export { TransportBridge } from "./bridge.ts";
export { declareAll } from "./declare.ts";
export { Handlers } from "./handlers.ts";
