import { CLI } from "./sandbox.js";

export const RULE = {
  ".checkpoint.yaml": 'policy:\n  - on: command\n    match: ["touch published"]\n    reason: Publish\n',
};

/** Returns a function that lists the hooks of calls for which the program has been started since. */
export function countCallHooks(repo) {
  const content = `#!/bin/sh\necho "$3" >> '${repo.path("../started")}'\nexec '${process.execPath}' '${CLI}' "$@"\n`;
  repo.write({ "../bin/git-checkpoint": null });
  repo.write({ "../bin/git-checkpoint": { content, mode: 0o755 }, "../started": "" });
  return () => repo.read("../started").match(/\w+(ToolUse|Call)/g) ?? [];
}
