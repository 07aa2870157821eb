// An action is one job that a front end can ask for: a function that carries the declaration of its input.
import { CheckpointError, usageError } from "../errors.js";
import { isRepository } from "../git/places.js";
import type { Repo } from "../git/repo.js";
import { withPreview, type Recorder } from "../snapshots/recorder.js";
import { validate } from "../text/validate.js";
import { conversationOf, type Options } from "../turns/conversation.js";
import { inRepo, type inWholePlace } from "./context.js";
import type { Fields, Values } from "./fields.js";

export type Input<F extends Fields> = Values<F> & Options;

export interface Action<F extends Fields, Result> {
  (...input: object extends Values<F> ? [Input<F>?] : [Input<F>]): Promise<Result>;
  fields: F;
}

function check(fields: Fields, input: Record<string, unknown>): void {
  for (const [key, { schema, type, isRequired, description }] of Object.entries(fields)) {
    if (input[key] === undefined && isRequired) throw usageError(`${key} is missing`, description);
    if (input[key] === undefined) continue;
    if (type === "object") validate(schema, input[key], { name: `the ${key}` });
    else validate(schema, input[key], { name: "", code: "usage", at: [key] });
  }
}

/** For a job that opens the repository by itself, as often as it needs to. */
export function checked<F extends Fields, Result>(
  fields: F,
  job: (input: Input<F>) => Promise<Result>,
): Action<F, Result> {
  const run = async (input = {} as Input<F>): Promise<Result> => {
    check(fields, input as Record<string, unknown>);
    return job(input);
  };
  return Object.assign(run, { fields }) as Action<F, Result>;
}

const COMMON_OPTIONS: (keyof Options)[] = [
  "cwd",
  "env",
  "onProgress",
  "onWarning",
  "cancellation",
  "conversation",
];

/** Refuses an option that the action lacks. For one that changes files, where a misspelt `paths` or `dryRun` does harm. */
export function strict<F extends Fields, Result>(lenient: Action<F, Result>): Action<F, Result> {
  const known: string[] = [...Object.keys(lenient.fields), ...COMMON_OPTIONS];
  const run = async (input = {} as Input<F>): Promise<Result> => {
    const [unknown] =
      Object.entries(input).find(([key, value]) => value !== undefined && !known.includes(key)) ?? [];
    if (unknown !== undefined)
      throw usageError(`there is no option "${unknown}" here`, "correct it, or leave it out");
    return (lenient as (input: Input<F>) => Promise<Result>)(input);
  };
  return Object.assign(run, { fields: lenient.fields }) as Action<F, Result>;
}

/** `job` gets the open repository, and an input that has been checked and names the calling conversation. `opener` chooses how it is opened. */
export function action<F extends Fields, Result>(
  fields: F,
  job: (repo: Repo, input: Input<F>) => Promise<Result>,
  opener: (input: Input<F>) => typeof inWholePlace = () => inRepo,
): Action<F, Result> {
  return checked(fields, (input) =>
    opener(input)(input, (repo) => job(repo, { ...input, conversation: conversationOf(repo, input) })),
  );
}

/** An action that looks at the files, and writes nothing. */
export function previewAction<F extends Fields, Result>(
  fields: F,
  job: (preview: Recorder, input: Input<F>) => Promise<Result>,
): Action<F, Result> {
  return action(fields, (repo, input) => withPreview(repo, (preview) => job(preview, input)));
}

export function requireRepository(repo: Repo): void {
  if (!isRepository(repo))
    throw new CheckpointError(
      "not-a-repository",
      `this needs a branch or a remote, and ${repo.root} is not a git repository`,
      "run it in a repository, or make one with `git init`",
    );
}

/** An action that needs a branch or a remote. */
export function repositoryAction<F extends Fields, Result>(
  fields: F,
  job: (repo: Repo, input: Input<F>) => Promise<Result>,
): Action<F, Result> {
  return action(fields, (repo, input) => (requireRepository(repo), job(repo, input)));
}
