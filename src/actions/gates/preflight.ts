import { checkName } from "../../gates/open.js";
import { placeOf } from "../../gates/place.js";
import { rulesAt } from "../../gates/rules/committed-rules.js";
import { checkRequirements } from "../../gates/stages.js";
import { DEFAULT } from "../../gates/status.js";
import { action } from "../action.js";
import { RUN_AND_STAGE } from "../fields.js";

export const preflight = action(
  RUN_AND_STAGE,
  async (repo, input): Promise<{ run: string; ready: boolean; missing: string[]; unenforced: string[] }> => {
    const { run, stage = DEFAULT } = await placeOf(repo, input);
    checkName("run", run);
    const rules = await rulesAt(repo);
    const missing = await checkRequirements(repo, rules, run, stage);
    return { run, ready: missing.length === 0, missing, unenforced: rules.unenforced ?? [] };
  },
);
