// Only loaded and weighed: a reply would need its own server.

export { CopilotChat, CopilotKit } from "@copilotkit/react-core/v2";
export { createRoot } from "react-dom/client";
