// How a handoff's time grows with the number of artifacts.
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { markdownTable } from "../scripts/reference.js";
import { medians, ms, ratio, type Contender } from "./measure.js";
import { freshRepository, sh, TOOL } from "./setup.js";

function contender(cwd: string, artifacts: number): Contender {
  const { session, folder } = JSON.parse(
    sh(cwd, [...TOOL, "start", `with-${artifacts}`, "--goal", "Measure", "--json"]),
  ) as { session: string; folder: string };
  for (let at = 0; at < artifacts; at++) {
    writeFileSync(join(cwd, folder, `note-${at}.md`), `See \`${folder}/note-${(at + 1) % artifacts}.md\`.\n`);
    appendFileSync(join(cwd, folder, "CONTEXT.md"), `- [Created] \`${folder}/note-${at}.md\`\n`);
  }
  const command = [...TOOL, "handoff", session, ""];
  let round = 0;
  return {
    cwd,
    command,
    before: () => (
      sh(cwd, ["sh", "-c", "rm -rf .agent-sessions/*-to-*"]),
      (command[command.length - 1] = `to-${artifacts}-${round++}`)
    ),
  };
}

export async function handoff(): Promise<string> {
  const [few, many] = medians(
    [
      contender(freshRepository("small", "checkpoint"), 100),
      contender(freshRepository("small", "stash"), 1000),
    ],
    5,
  ) as [number, number];
  return markdownTable(
    ["Handoff of 100 artifacts", "Of 1,000", "Ratio"],
    [[ms(few), ms(many), ratio(many, few)]],
  );
}
