import { explain } from "../../errors.js";
import { requireUserSite } from "../../setup/global.js";
import type { Site } from "../../setup/site.js";
import { checked, type Action, type Input } from "../action.js";
import { inRepo } from "../context.js";
import type { Fields } from "../fields.js";

/** An action on the repository or, with `global`, on the user's own settings, which needs no repository. */
export function siteAction<F extends Fields, Result>(
  fields: F,
  job: (site: Site, input: Input<F>) => Promise<Result>,
): Action<F, Result> {
  return checked(fields, async (input) => {
    if (!("global" in input && input.global))
      return inRepo({ ...input, needsRepository: true }, (repo) => job(repo, input));
    try {
      return await job(requireUserSite(input.env ?? process.env), input);
    } catch (error) {
      throw explain(error);
    }
  });
}
