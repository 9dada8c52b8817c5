// A server component, which may use the entry directly only because that is marked "use client".
import { ChatBubble, ChatPanel } from "chat-overlay/react";
import { Chat } from "./chat.jsx";

export const dynamic = "force-dynamic";

export default function Layout({ children }) {
  return (
    <html lang="en">
      <body>
        <Chat relay={process.env.CHAT_RELAY}>
          {children}
          <ChatBubble />
          <ChatPanel />
        </Chat>
      </body>
    </html>
  );
}
