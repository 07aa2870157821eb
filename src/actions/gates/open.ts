// `gate open` and `gate reopen`.
import { CheckpointError, usageError } from "../../errors.js";
import { isFolder, pinsOf, submitFiles } from "../../gates/content/pins.js";
import { actionsOf, checkName, deadline, openNew, stamp, submitted } from "../../gates/open.js";
import { placeOf } from "../../gates/place.js";
import { announce, request, subjectOf, withGate } from "../../gates/request.js";
import { DEFAULT, exitOf, nextStep, statusesOf, type GateStatus } from "../../gates/status.js";
import { ACTIONS, asName, Exit, type Pin } from "../../gates/storage/ledger.js";
import { CheckpointSchema, newCheckpoint, otherKeys, parseCheckpoint } from "../../gates/storage/objects.js";
import { resolveGate } from "../../gates/storage/runs.js";
import { readCheckpoint } from "../../gates/storage/store.js";
import { isWithinAny } from "../../os/paths.js";
import { readData } from "../../text/read-data.js";
import { some } from "../../text/words.js";
import { action } from "../action.js";
import { argument, GATE, internal, required, RUN_AND_STAGE, text, texts } from "../fields.js";

const DEFAULT_REASON = "ReviewRequested";

const ROUND = {
  artifacts: texts("Pin this file or folder", { flag: "artifact", value: "path" }),
  expires: text("An age such as 2d, or a time", { value: "when" }),
  allowSecrets: texts("Pin it although the scan found this", { flag: "allow-secret", value: "finding" }),
};

/** Requests a decision, and pins the content that it is about. */
export const openGate = action(
  {
    name: required(argument("name", "A name for the gate")),
    reason: text(`Why a decision is needed, such as ConfirmDirectionBeforeImpl; default: ${DEFAULT_REASON}`, {
      value: "Reason",
    }),
    ...RUN_AND_STAGE,
    ...ROUND,
    allow: texts("Some of approve, requestChanges and reject; default: all", {
      value: "actions",
      separator: ",",
    }),
  },
  async (repo, input): Promise<GateStatus> => {
    const { name, reason = DEFAULT_REASON, allowSecrets, conversation } = input;
    const { run, stage } = await placeOf(repo, input);
    checkName("gate", name);
    checkName("run", run);
    if (!reason.trim())
      throw usageError("the reason is empty", "for example: --reason ConfirmDirectionBeforeImpl");
    const object = newCheckpoint(run, name, {
      stage: stage || DEFAULT,
      reason,
      requiredActions: actionsOf(input.allow ?? ACTIONS),
    });
    if (input.expires !== undefined) object.spec.expiresAt = deadline(input.expires);
    const content = await submitted(repo, input.artifacts ?? []);
    return openNew(repo, object, () => ({ ...content, allowSecrets, conversation }));
  },
);

/** Opens a Checkpoint that was written elsewhere. An approval in it is bound to no content here, so it does not count. */
export const openGateFrom = action(
  { file: required(internal<{ name: string; bytes: Buffer }>("The Checkpoint, as YAML or JSON")) },
  (repo, input): Promise<GateStatus> => {
    const { file } = input;
    const { value, source } = readData(file.name, file.bytes, "bad-gate", "typed");
    const object = parseCheckpoint(value, source);
    const unknown = [
      ...otherKeys(object, CheckpointSchema),
      ...otherKeys(object.spec, CheckpointSchema.entries.spec).map((key) => `spec.${key}`),
    ];
    if (unknown.length > 0) repo.warn(`${file.name}: kept, but without effect here: ${some(unknown)}`);
    const said = object.status?.phase ?? "Pending";
    if (said === "Approved")
      repo.warn(`${file.name} says Approved, but only a decision made here counts; it is pending`);
    return openNew(repo, object, ({ gates }) => {
      const held = gates.flatMap(({ pins }) => pins).filter(({ blob }) => blob);
      const names = new Set(object.spec.artifactRefs?.map(({ name }) => asName(name)));
      const carried = [...names].map((name): Pin => held.findLast((pin) => pin.name === name) ?? { name });
      const state = said === "Approved" ? { importedStatus: object.status } : { phase: said };
      return { submissions: [], carried, conversation: input.conversation, ...state };
    });
  },
);

/** Starts another round after requested changes, expiry or a stale approval, with the content as it is now. */
export const reopenGate = action({ gate: GATE, ...ROUND }, async (repo, input): Promise<GateStatus> => {
  const named = await resolveGate(repo, input.gate);
  const found = await withGate(repo, named, async ({ run, gate }) => {
    const [status] = (await statusesOf(repo, [{ run, gate }])) as [GateStatus];
    const { phase } = status;
    // A call, or a check's output, cannot be pinned again from the files.
    if (status.openedBy === "call" || (status.openedBy === "eval" && status.stale))
      throw new CheckpointError(
        "gate-not-reopened",
        `gate ${gate.name} cannot be reopened by hand`,
        nextStep(status),
      );
    if (phase === "Rejected")
      throw new CheckpointError(
        "gate-rejected",
        `gate ${gate.name} was rejected, which is final`,
        "open a new gate for other content",
      );
    if (phase === "Pending" || exitOf(status) === Exit.passed) {
      throw new CheckpointError(
        "gate-not-closed",
        `gate ${gate.name} is ${phase.toLowerCase()}`,
        "reopen follows requested changes, expiry, a withdrawal or a stale approval",
      );
    }
    const added = await submitted(repo, input.artifacts ?? []);
    const folders = [...(gate.folders ?? []), ...added.folders];
    const submissions = (
      await submitFiles(repo, [
        ...[...gate.pins, ...added.submissions].flatMap(({ path }) => path ?? []),
        ...folders.filter((path) => isFolder(repo, path)),
      ])
    ).filter(
      // A file that has left a flow's folder is dropped, as it is when the rule asks by itself.
      ({ path, content }) => content || !gate.trigger || !isWithinAny(path!, folders),
    );
    const pins = pinsOf(repo, submissions);
    const object = await readCheckpoint(repo, { run, gate });
    // It gets as long as it had the first time.
    const lifetime = Date.parse(gate.expiresAt ?? "") - Date.parse(gate.openedAt);
    object.spec.expiresAt =
      input.expires !== undefined
        ? deadline(input.expires)
        : lifetime >= 60_000
          ? stamp(Date.now() + lifetime)
          : undefined;
    const carried = gate.pins.filter(
      (pin) => pin.path === undefined && !pins.some((own) => own.name === pin.name),
    );
    const subject = gate.trigger && submissions.length > 0 ? subjectOf(pins) : gate.subject;
    return request(repo, run, {
      object,
      submissions,
      folders,
      carried,
      allowSecrets: input.allowSecrets,
      trigger: gate.trigger,
      subject,
      project: gate.project,
      conversation: input.conversation,
    });
  });
  return announce(repo, "requested", found);
});
