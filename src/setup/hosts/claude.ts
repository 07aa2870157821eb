import { common, type Host } from "./host.js";

export const claude: Host = {
  ...common,
  name: "claude",
  events: {
    SessionStart: "start",
    UserPromptSubmit: "prompt",
    Stop: "turn",
    PreCompact: "compact",
    PostCompact: "summary",
  },
};
