import { pullInto, type PullResult } from "../sync/pull.js";
import { repositoryAction } from "./action.js";
import { argument } from "./fields.js";

/** A ref that is refused does not keep the others out. It is listed in `refused`. */
export const pull = repositoryAction(
  { remote: argument("remote", "Default: the one that git would use") },
  (repo, input): Promise<PullResult> => pullInto(repo, input),
);
