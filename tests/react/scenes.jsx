// Small host applications. Without a `relay` they use the test's transport, `window.relay`.

import { createChatOverlay } from "chat-overlay";
import {
  AssistantOverlay,
  ChatBubble,
  ChatComposer,
  ChatMessages,
  ChatOverlayProvider,
  ChatPanel,
  defineTool,
  defineWidget,
  useChatOverlay,
  useOverlayState,
  useTool,
  WidgetOutlet,
} from "chat-overlay/react";
import * as React from "react";
import { createContext, memo, useContext, useEffect, useState } from "react";
import { z } from "zod";

const Currency = createContext("nothing");
const transport = () => globalThis.relay?.transport;
const count = (name) => {
  globalThis.counts ??= {};
  counts[name] = (counts[name] ?? 0) + 1;
};

function Expose() {
  const overlay = useChatOverlay();
  useEffect(() => {
    window.overlay = overlay;
  }, [overlay]);
}

const Button = (props) => <button type="button" {...props} />;

const offerOf = (label) =>
  defineWidget("shop.offer", {
    schema: z.object({ price: z.number() }),
    actions: { take: {} },
    render: function Offer({ props, act, calls }) {
      const [likes, setLikes] = useState(0);
      const currency = useContext(Currency);
      useEffect(() => () => count("offer cleaned up"), []);
      if (props.price < 0) throw new Error("No such price");
      return (
        <div className="offer">
          {label}: {props.price} {currency}
          <Button onClick={() => setLikes(likes + 1)} onKeyDown={() => count("key")}>
            Likes {likes}
          </Button>
          <Button onClick={() => act("take")}>{calls.length ? "Taken" : "Take"}</Button>
        </div>
      );
    },
    loading: () => <p>Pricing…</p>,
    error: ({ error }) => <p>No offer: {error.code}</p>,
  });
const offer = offerOf("Offer");

function Size({ size }) {
  useTool("page.size", { readOnly: true, run: () => ({ value: size }) });
}

/** Everything is written inline, so each render makes it anew. */
export function Inline({ relay }) {
  const [size, setSize] = useState(40);
  const [app, setApp] = useState();
  useEffect(() => {
    Object.assign(window, { setSize, setApp });
  }, []);
  const config = {
    ...(relay ? { relay } : { transport: transport() }),
    app,
    theme: { brand: size > 45 ? "Big boots" : "Boots" },
    widgets: [offerOf(`Size ${size}`)],
    tools: [
      defineTool("page.double", { input: z.object({}), readOnly: true, run: () => ({ value: size * 2 }) }),
    ],
    setup() {
      count("set up");
      return () => count("torn down");
    },
  };
  return (
    <Currency.Provider value="EUR">
      <h1>Size {size}</h1>
      <AssistantOverlay config={config}>
        <Expose />
        {size < 45 && <Size size={size} />}
      </AssistantOverlay>
    </Currency.Provider>
  );
}

function Status() {
  const { open } = useOverlayState(({ open }) => ({ open }));
  return <p>{open ? "The chat is open" : "The chat is closed"}</p>;
}

export function Composed({ relay }) {
  return (
    <ChatOverlayProvider
      config={{
        ...(relay ? { relay } : { transport: transport() }),
        widgets: [offer],
        suggestions: ["Any boots?"],
      }}
    >
      <Expose />
      <Status />
      <ChatBubble />
      <Currency.Provider value="CHF">
        <ChatPanel>
          <p className="offer">Free returns</p>
          <ChatMessages />
          <ChatComposer />
        </ChatPanel>
      </Currency.Provider>
    </ChatOverlayProvider>
  );
}

export function InPage() {
  return (
    <ChatOverlayProvider config={{ transport: transport() }}>
      <Expose />
      <ChatBubble className="offer">Ask us</ChatBubble>
      <ChatMessages className="tall" />
      <ChatComposer />
    </ChatOverlayProvider>
  );
}

const Row = memo(({ id }) => {
  count(id);
  return <li>{useOverlayState((state) => state.messages[id]?.content)}</li>;
});

function List() {
  count("list");
  const timeline = useOverlayState((state) => state.timeline);
  return timeline.map(({ kind, id }) =>
    kind === "widget" ? <WidgetOutlet key={id} id={id} /> : <Row key={id} id={id} />,
  );
}

let given;
export function OwnList() {
  given ??= createChatOverlay({ transport: transport(), widgets: [offer] });
  return (
    <ChatOverlayProvider overlay={given}>
      <Expose />
      <Currency.Provider value="GBP">
        <List />
      </Currency.Provider>
    </ChatOverlayProvider>
  );
}

/** React 19 only. A hidden tree keeps its state, but its effects are cleaned up. */
export function Hideable() {
  const [mode, setMode] = useState("visible");
  useEffect(() => {
    window.setMode = setMode;
  }, []);
  return (
    <React.Activity mode={mode}>
      <Inline />
    </React.Activity>
  );
}
