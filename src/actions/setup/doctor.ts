import { explain } from "../../errors.js";
import { withRepo, type Repo } from "../../git/repo.js";
import { readRecord } from "../../setup/record.js";
import { CHECKS, type Check, type Finding } from "../../setup/doctor/checks.js";
import { notesFor } from "../../setup/set-up.js";
import { globalSite } from "../../setup/site.js";
import { checked, type Input } from "../action.js";
import { withRepoOrLoss } from "../context.js";
import { flag } from "../fields.js";

const FIELDS = { fix: flag("Install missing hooks again and repair damaged refs") };

type DoctorInput = Input<typeof FIELDS>;

export interface DoctorResult {
  /** No problem remains. Warnings may. */
  healthy: boolean;
  checks: CheckResult[];
  /** What is stored and for how long, and what else is good to know. */
  notes: string[];
}

export interface CheckResult {
  name: string;
  /** As things stand after any repair. */
  findings: Finding[];
  fixed: string[];
}

/** A check that fails is a finding, and does not keep the others from running. */
async function examine(check: Check, input: DoctorInput): Promise<CheckResult> {
  const { name } = check;
  let fixed: string[] = [];
  // Each look opens the repository anew, because a repair changes its settings and objects.
  const look = (): Promise<Finding[]> => withRepo(input, async (repo: Repo) => check.look(repo));
  try {
    const findings = await look();
    if (!input.fix || !check.fix || findings.every(({ status }) => status === "ok"))
      return { name, findings, fixed };
    fixed = await withRepo(input, async (repo) => check.fix!(repo));
    return { name, findings: await look(), fixed };
  } catch (error) {
    const { message, hint } = explain(error);
    return { name, findings: [{ status: "problem", message, hint }], fixed };
  }
}

async function notesHere(repo: Repo): Promise<string[]> {
  const site = readRecord(repo) ? repo : globalSite(repo.env);
  const record = site && readRecord(site);
  return record ? notesFor(site, record) : [];
}

export const doctor = checked(FIELDS, (input): Promise<DoctorResult> =>
  withRepoOrLoss(input, async (repo) => {
    const checks: CheckResult[] = [];
    for (const check of CHECKS) {
      repo.progress(`Checking: ${check.name}`);
      checks.push(await examine(check, input));
    }
    const healthy = checks.every(({ findings }) => findings.every(({ status }) => status !== "problem"));
    return { healthy, checks, notes: await notesHere(repo).catch(() => []) };
  }),
);
