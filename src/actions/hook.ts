import { answerAgentEvent, type OpeningContext } from "../hooks/agent-event.js";

/** Loaded only by the few events that need it. */
const contextFor: OpeningContext = async (...request) =>
  (await import("./notes/opening-context.js")).contextFor(...request);

export const onAgentEvent = answerAgentEvent.bind(undefined, contextFor);
