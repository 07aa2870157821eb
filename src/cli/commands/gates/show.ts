import { isUtf8 } from "node:buffer";
import { argument, flag } from "../../../actions/fields.js";
import { showGate } from "../../../actions/gates/show.js";
import { CheckpointError } from "../../../errors.js";
import { stepAfterReading, type GateDetails, type ShownArtifact } from "../../../gates/details.js";
import { termsOf, toYaml } from "../../../gates/storage/objects.js";
import { describeGate } from "../../../gates/status.js";
import { describeAge } from "../../../text/time.js";
import { count, inert, inertLine, some } from "../../../text/words.js";
import { command } from "../../command.js";
import { offerPendingGates } from "../../reports/pending-gates.js";

const STATES = {
  pinned: "pinned",
  changed: "pinned; the file here differs",
  absent: "the file does not exist",
  missing: "missing: named, but not held here",
};

const indented = (text: string): string =>
  inert(text.replaceAll("\r\n", "\n").trimEnd()).replace(/^(?=.)/gm, "    ");

function artifactLines(
  { name, path, state, content, isInDiff }: ShownArtifact,
  isDiffEnough: boolean,
): string[] {
  const isShown = isInDiff && isDiffEnough;
  if (isShown && path === null) return [];
  const body =
    !content || isShown
      ? []
      : [
          isUtf8(content) && !content.includes(0)
            ? indented(content.toString())
            : `    (${count(content.length, "byte")}, binary)`,
        ];
  return ["", inertLine(`Artifact ${name}${path === null ? "" : `, ${path}`} (${STATES[state]})`), ...body];
}

function describe({
  status,
  object,
  round,
  artifacts,
  added,
  diff,
  sinceLastRound,
  history,
  rejectedBefore,
}: GateDetails): string[] {
  const { actions, expiresAt } = termsOf(object);
  return [
    inertLine(describeGate(status)),
    inertLine(
      `Stage ${status.stage}, round ${round}. Allows ${actions.join(", ")}.${expiresAt ? ` Expires ${expiresAt}.` : ""}`,
    ),
    ...(rejectedBefore
      ? [
          inertLine(
            `${rejectedBefore.by} rejected the same before, as ${rejectedBefore.name}${rejectedBefore.comment && `: ${rejectedBefore.comment}`}`,
          ),
        ]
      : []),
    "",
    ...history.flatMap(({ kind, by, byAgent, time, comment, commit }) => [
      inertLine(
        `${commit.slice(0, 8)}  ${describeAge(time)}  ${kind}  ${byAgent ? "an agent, for " : ""}${by}`,
      ),
      ...(comment ? [indented(comment)] : []),
    ]),
    ...(sinceLastRound === null
      ? []
      : ["", "Changed since the last round:", indented(sinceLastRound || "nothing")]),
    ...(added.length > 0 ? ["", inertLine(`New in a pinned folder, and not covered: ${some(added)}`)] : []),
    ...(diff === null ? [] : ["", "The change:", indented(diff)]),
    ...artifacts.flatMap((artifact) =>
      artifactLines(artifact, ["policy", "call"].includes(status.openedBy ?? "")),
    ),
  ];
}

export default command({
  summary: "Show a gate with its diff and pinned content, or one artifact's bytes",
  json: "the Checkpoint object",
  fields: {
    ...showGate.fields,
    artifact: argument("artifact", "The name or path of the artifact to print"),
    yaml: flag("Print the Checkpoint object"),
  },
  ifMissing: offerPendingGates,
  async run({ artifact: wanted, yaml, ...input }) {
    const details = await showGate(input);
    const { object, status } = details;
    if (wanted === undefined) {
      return {
        json: object,
        text: yaml ? [toYaml(object).trimEnd()] : describe(details),
        hint: yaml ? undefined : stepAfterReading(details),
        isAnswer: true,
      };
    }
    const content = details.artifacts.find(
      (artifact) => artifact.name === wanted || artifact.path === wanted,
    )?.content;
    if (!content)
      throw new CheckpointError(
        "unknown-artifact",
        `gate ${status.name} holds no artifact ${wanted}`,
        `see \`git checkpoint gate show ${input.gate}\``,
      );
    return {
      json: { encoding: "base64", content: content.toString("base64") },
      text: [content],
      isAnswer: true,
    };
  },
});
