// With memoised components and no typing animation. It has no styles, which spares it some layout.

import {
  AssistantRuntimeProvider,
  ComposerPrimitive,
  MessagePrimitive,
  ThreadPrimitive,
  useLocalRuntime,
} from "@assistant-ui/react";
import { MarkdownTextPrimitive, unstable_memoizeMarkdownComponents } from "@assistant-ui/react-markdown";
import { createRoot } from "react-dom/client";
import remarkGfm from "remark-gfm";
import { feed } from "./feed.js";

let runtime;
const reply = feed((text) => runtime.thread.append(text));

const model = {
  async *run() {
    let [text, shown, isOver, wake] = ["", "", false, () => {}];
    reply((delta) => {
      text += delta;
      wake();
    }).then(() => {
      isOver = true;
      wake();
    });
    // Deltas that arrive during a slow render are merged.
    while (!isOver || shown !== text) {
      if (shown === text) {
        await new Promise((resolve) => {
          wake = resolve;
        });
      }
      shown = text;
      yield { content: [{ type: "text", text }] };
    }
  },
};

const plain = (Tag) => [Tag, (props) => <Tag {...props} />];
const components = unstable_memoizeMarkdownComponents(
  Object.fromEntries(["h2", "p", "ul", "table"].map(plain)),
);
const plugins = [remarkGfm];
const Text = () => <MarkdownTextPrimitive remarkPlugins={plugins} components={components} smooth={false} />;
const Message = () => (
  <MessagePrimitive.Root>
    <MessagePrimitive.Parts components={{ Text }} />
  </MessagePrimitive.Root>
);

function Conversation() {
  runtime = useLocalRuntime(model);
  return (
    <AssistantRuntimeProvider runtime={runtime}>
      <ThreadPrimitive.Viewport style={{ height: 600, overflow: "auto" }}>
        <ThreadPrimitive.Messages components={{ Message }} />
      </ThreadPrimitive.Viewport>
      <ComposerPrimitive.Input />
    </AssistantRuntimeProvider>
  );
}

createRoot(document.getElementById("root")).render(<Conversation />);
