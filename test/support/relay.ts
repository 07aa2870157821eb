export const RULE = {
  ".checkpoint.yaml": 'policy:\n  - on: command\n    match: ["touch published"]\n    reason: Publish\n',
};

/** Returns a function that lists the hooks of calls for which the program has been started since. */
export function countCallHooks(repo) {
  const script = "../home/.local/state/git-checkpoint/hook";
  const content = `#!/bin/sh\necho "$*" >> '${repo.path("../started")}'\nexec '${process.execPath}' "$@"\n`;
  repo.write({
    "../bin/node": { content, mode: 0o755 },
    "../started": "",
    [script]: repo.read(script).replace(/^node=.*/m, `node=${repo.path("../bin/node")}`),
  });
  return () => repo.read("../started").match(/\w+(Tool(Use)?|Call)/g) ?? [];
}
