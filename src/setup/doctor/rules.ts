import { explain } from "../../errors.js";
import { readRules, rulesFilesAt } from "../../gates/rules/committed-rules.js";
import { ok, problem, warning, type Check } from "./finding.js";

export const rules: Check = {
  name: "rules",
  async look(repo) {
    try {
      const files = await rulesFilesAt(repo);
      if (files.length === 0) return [];
      const { unenforced = [] } = await readRules(repo, files);
      const hint = "enforce it by other means, or take it out";
      const findings = unenforced.map((line) => warning(`not enforced: ${line}`, hint));
      return findings.length > 0 ? findings : [ok(`${files[0]!.name} is valid`)];
    } catch (error) {
      const { message, hint } = explain(error);
      return [problem(message, `${hint}, and commit that`)];
    }
  },
};
