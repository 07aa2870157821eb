// Which remote a command means.
import { CheckpointError } from "../errors.js";
import { readHead, remotesOf } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { some } from "../text/words.js";

async function configuredRemotes(repo: Repo, direction: "push" | "pull"): Promise<string[]> {
  const { branch } = await readHead(repo);
  const ofBranch = (name: string): string[] => (branch === null ? [] : [`branch.${branch}.${name}`]);
  const forPush = direction === "push" ? [...ofBranch("pushRemote"), "remote.pushDefault"] : [];
  const values = [...forPush, ...ofBranch("remote")].map((key) =>
    repo.git.lines(["config", "--get", key], { accept: [1] }),
  );
  return (await Promise.all(values)).flat();
}

/** The one that was typed, else the one that git would use, else the only one. */
export async function chooseRemote(
  repo: Repo,
  typed: string | undefined,
  direction: "push" | "pull",
): Promise<string> {
  const remotes = await remotesOf(repo);
  if (typed === undefined && remotes.length === 0) {
    const hint = "add one with `git remote add origin <url>`";
    throw new CheckpointError("no-remote", "this repository has no remote", hint);
  }
  const wanted =
    typed !== undefined
      ? [typed]
      : remotes.length === 1
        ? remotes
        : [...(await configuredRemotes(repo, direction)), "origin"];
  const remote = wanted.find((name) => remotes.includes(name) && !name.startsWith("-"));
  if (remote !== undefined) return remote;
  const known = remotes.length === 0 ? "there are none" : `the remotes are ${some(remotes, 10)}`;
  throw new CheckpointError(
    "unknown-remote",
    `${typed === undefined ? "no remote is the default" : `no remote is called "${typed}"`}; ${known}`,
    "name one of them, or add one with `git remote add <name> <url>`",
  );
}
