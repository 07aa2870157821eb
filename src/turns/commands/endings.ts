/** How a command ended. `unknown`: its agent reports no exit code, or it was left running. `unfinished`: no end was reported. */
export const ENDINGS = ["succeeded", "failed", "unknown", "unfinished"] as const;

export type Ending = (typeof ENDINGS)[number];
