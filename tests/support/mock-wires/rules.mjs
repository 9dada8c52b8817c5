// What providers refuse in a request, checked on the form that each wire reads its body into:
// tools `{ name, input }` and turns `{ role, text, calls, results, reasoning, signatures }`.

const TOOL_NAME = /^[A-Za-z_][A-Za-z0-9_-]{0,62}$/;

export const turn = (role, fields) => ({
  role,
  text: "",
  calls: [],
  results: [],
  reasoning: "",
  signatures: [],
  ...fields,
});

export const dataFrame = (event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`;
export const namedFrame = (event) => `event: ${event.type}\n${dataFrame(event)}`;

/** Content that is a string, or parts with a `text`. */
export const textOf = (content) =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("");

/** The first reason to answer 400, if there is one. */
export function findFault(wire, request, signed) {
  if (request.tools.length > wire.maxTools) return `At most ${wire.maxTools} tools are allowed`;
  return wire.fault?.(request) || toolFault(request.tools) || turnFault(wire, request.turns, signed);
}

function toolFault(tools) {
  const names = new Set();
  for (const { name, input } of tools) {
    if (!TOOL_NAME.test(name)) return `Tool name ${name} does not match ${TOOL_NAME}`;
    if (names.has(name)) return `Tool name ${name} is not unique`;
    names.add(name);
    if (input?.type !== "object" || input.oneOf || input.anyOf || input.allOf) {
      return `The schema of ${name} must be a plain object at its root`;
    }
  }
}

function turnFault(wire, turns, signed) {
  if (turns[0]?.role !== "user") return "The conversation must start with the user";
  if (turns.at(-1).role !== "user") return "The conversation must end with the user";
  const asked = turns.findLastIndex((turn) => turn.role === "user" && !turn.results.length);
  const label = ({ id, name }) => id ?? name;
  for (const [at, turn] of turns.entries()) {
    const before = turns[at - 1];
    if (before?.role === turn.role) return `Turn ${at}: roles must alternate`;
    if (!turn.text.trim() && !turn.calls.length && !turn.results.length) return `Turn ${at} is empty`;
    const [calls, results] = [before?.calls ?? [], turn.results].map((list) => list.map(label).sort().join());
    if (calls !== results) return `Turn ${at}: calls [${calls}] were answered by [${results}]`;
    const misnamed = turn.calls.find((call) => !TOOL_NAME.test(call.name));
    if (misnamed) return `Turn ${at}: tool name ${misnamed.name} does not match ${TOOL_NAME}`;
    if (turn.signatures.some((signature) => !signed.has(signature))) return `Turn ${at}: invalid signature`;
    const fault = at > asked && turn.calls.length && replayFault(wire, turn, signed);
    if (fault) return `Turn ${at}: ${fault}`;
  }
}

/** Within a tool loop, the reasoning behind the calls must come back as it was given. */
function replayFault(wire, turn, signed) {
  const [signature, given] =
    [...signed].findLast(([, { callIds }]) => callIds.includes(turn.calls[0].id)) ?? [];
  if (!given) return;
  if (wire.signs(given) && !turn.signatures.includes(signature)) return "the signature is missing";
  if (turn.reasoning !== given.reasoning) return "the reasoning was changed";
}
