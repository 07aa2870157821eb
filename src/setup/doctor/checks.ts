// What `doctor` looks at. To add a check, write one and put it in the list at the end.
import manifest from "../../../package.json" with { type: "json" };
import { lostObjects, restoreObjects } from "../../backup/history.js";
import { allBackups, bytesOfBackup, copiedFile, updateProject } from "../../backup/record.js";
import { backupFault, backupState, describeBackup } from "../../backup/state.js";
import { backUp } from "../../backup/sync.js";
import { explain } from "../../errors.js";
import { emptyObjectFiles } from "../../git/storage/loose-objects.js";
import { isRepository } from "../../git/places.js";
import { describeDamage, placeAt } from "../../git/side-file.js";
import { LOST_DETAILS } from "../../snapshots/files/state.js";
import { MAIN_TIMELINE } from "../../snapshots/format/snapshot.js";
import { backupFile, backupFolderOf, whyNoBackup } from "../../snapshots/ignored/backup-folder.js";
import { openBackup } from "../../snapshots/ignored/store.js";
import { retentionOf } from "../../snapshots/prune/retention.js";
import { describeUnfinished } from "../../snapshots/rollback/journal.js";
import { findTimeline, nameClash } from "../../snapshots/timeline/timeline.js";
import { withLinked } from "../../snapshots/worktree-at.js";
import { describeAge } from "../../text/time.js";
import { count, describeSize, some } from "../../text/words.js";
import { hookFailureFile, hooksAreOn } from "../health/hook-state.js";
import { lastUpkeep, upkeepDisabledBy } from "../upkeep.js";
import { damagedRefs, withLostDetails } from "./damage.js";
import { describeDiskUse } from "./disk-use.js";
import { ok, problem, warning, type Check, type Finding } from "./finding.js";
import { hooks } from "./hooks.js";
import { leftovers } from "./leftovers.js";
import { ourRefs } from "./our-refs.js";
import { repairRefs } from "./repair.js";
import { rules } from "./rules.js";
import { clearDamagedSideFiles, damagedSideFiles } from "./side-files.js";

export type { Check, Finding };

const FIX = "run `git checkpoint doctor --fix`";

const versions: Check = {
  name: "versions",
  look: (repo) => [
    ok(`git-checkpoint ${manifest.version}, git ${repo.gitVersion}, Node ${process.versions.node}`),
  ],
};

/** Comes before the checks that read these files, so that they see the repair. */
const sideFiles: Check = {
  name: "side files",
  look(repo) {
    const findings = damagedSideFiles(repo).map((file) =>
      file.ifDamaged === "rebuild"
        ? warning(describeDamage(file, repo), `it will be rebuilt; to remove it now, ${FIX}`)
        : problem(`${describeDamage(file, repo)}, so ${file.ifDamaged.report}`, FIX),
    );
    return findings.length > 0 ? findings : [ok("none is damaged")];
  },
  fix: clearDamagedSideFiles,
};

const lastFailure: Check = {
  name: "last hook",
  look(repo) {
    const failure = hookFailureFile.read(repo);
    if (!failure) return [ok("no failure on record")];
    const { hook, time, message, hint } = failure;
    return [
      warning(`${hook} failed ${describeAge(time)}: ${message}`, `${hint}; --fix forgets this failure`),
    ];
  },
  fix(repo) {
    const failure = hookFailureFile.read(repo);
    hookFailureFile.remove(repo);
    return failure ? [`forgot that ${failure.hook} failed: ${failure.message}`] : [];
  },
};

const refs: Check = {
  name: "refs",
  async look(repo) {
    const empty = emptyObjectFiles(repo).length;
    const findings = [
      ...(empty > 0 ? [problem(`${count(empty, "empty object file")}, as after a power cut`, FIX)] : []),
      ...(await damagedRefs(repo)).map(({ ref, fault }) => problem(`${ref} ${fault}`, FIX)),
    ];
    if (findings.length > 0) return findings;
    const lost = await withLostDetails(repo);
    const hint = "the backup keeps them as they were for the retention period, 30 days by default";
    return [
      lost.length > 0
        ? warning(`snapshots ${some(lost)} ${LOST_DETAILS}`, hint)
        : ok(`${count((await ourRefs(repo)).size, "ref")}, none damaged`),
    ];
  },
  async fix(repo) {
    const backup = await openBackup(repo);
    const lost = backup ? await lostObjects(backup, repo).catch(() => []) : [];
    if (backup) await restoreObjects(backup, repo, lost);
    const restored = lost.length > 0 ? [`restored ${count(lost.length, "object")} from the backup`] : [];
    return [...restored, ...(await withLinked(repo, repo.root, repairRefs))];
  },
};

const name: Check = {
  name: "name",
  async look(repo) {
    const { ref, tip } = await findTimeline(repo);
    const clash = ref === MAIN_TIMELINE ? await nameClash(repo) : undefined;
    if (!clash) return [ok(tip ? `the timeline is ${ref}` : "this worktree has no snapshot yet")];
    const hint = `rename it, or give plain git full names, such as ${MAIN_TIMELINE}`;
    return [warning(`"checkpoints" means both the timeline and ${clash}`, hint)];
  },
};

/** Which way out is right is for the user to say, so this has no fix. */
const rollback: Check = {
  name: "rollback",
  look(repo) {
    const unfinished = describeUnfinished(repo);
    return [unfinished ? problem(...unfinished) : ok("none is unfinished")];
  },
};

const retention: Check = {
  name: "retention",
  async look(repo) {
    let rule: string;
    try {
      const age = retentionOf(repo)?.text;
      rule = age ? `automatic snapshots thin out to one a day after ${age}` : "every snapshot is kept";
    } catch (error) {
      const { message, hint } = explain(error);
      return [problem(message, hint)];
    }
    const disabledBy = await upkeepDisabledBy(repo);
    if (disabledBy)
      return [ok(`${rule}; ${disabledBy} switches upkeep off, so run \`git checkpoint prune\` yourself`)];
    const { time, failure } = lastUpkeep(repo);
    if (!time) return [ok(`${rule}; upkeep runs about once a day`)];
    if (!failure) return [ok(`${rule}; upkeep last ran ${describeAge(time)}`)];
    const hint = `${failure.hint}; \`git checkpoint prune --auto\` runs it again`;
    return [warning(`upkeep failed ${describeAge(time)}: ${failure.message}`, hint)];
  },
};

const disk: Check = { name: "disk", look: async (repo) => [ok(await describeDiskUse(repo))] };

const backup: Check = {
  name: "backup",
  async look(repo) {
    if (!isRepository(repo))
      return [ok(`the snapshots themselves are outside the folder, in ${repo.gitDir}`)];
    const state = backupState(repo);
    const { path, whole, failure } = state;
    const text = describeBackup(repo, state, []);
    if (failure) return [problem(text, `mend that, then ${FIX}`)];
    if (!path)
      return [
        hooksAreOn(repo) && !whyNoBackup(repo)
          ? warning("there is none yet", `the next hook makes it; or ${FIX}`)
          : ok(text),
      ];
    if (!whole) return [warning(text, `wait, or ${FIX}`)];
    const fault = await backupFault(repo, path);
    return [
      fault
        ? problem(`${path} is damaged: ${fault}`, FIX)
        : ok(`whole, ${describeSize(bytesOfBackup({ path }))} besides what it shares with .git, in ${path}`),
    ];
  },
  async fix(repo) {
    const path = backupFolderOf(repo);
    if (path) copiedFile.remove(placeAt(path));
    await backUp(repo, "finish");
    // What the repository cannot mend is set aside, where `recover --list` still shows it.
    if (path && (await backupFault(repo, path))) {
      for (const damaged of allBackups(repo.env).filter((other) => other.path === path))
        updateProject(damaged, { isRecovered: true });
      backupFile.remove(repo);
      await backUp(repo, "finish");
    }
    return ["brought the backup up to date"];
  },
};

export const CHECKS: Check[] = [
  versions,
  leftovers,
  sideFiles,
  hooks,
  lastFailure,
  refs,
  name,
  rollback,
  retention,
  rules,
  backup,
  disk,
];
