import { Agent, hookedRepo, numbered } from "../support/agent.js";

/** An agent whose events name a model. */
export class Modelled extends Agent {
  send(event, fields = {}) {
    return super.send(event, { model: "opus-9", ...fields });
  }
}

/** A project with a remote, on a branch of its own. */
export function project(files = { a: numbered() }) {
  const repo = hookedRepo(files);
  repo.sh(
    "git init -q --bare ../remote.git && git remote add origin ../remote.git && git push -qu origin main && git switch -qc work",
  );
  const clone = (name) => {
    repo.git("clone", "-q", "../remote.git", `../${name}`);
    return repo.at(`../${name}`);
  };
  return { repo, agent: new Modelled(repo), clone, remote: repo.at("../remote.git") };
}

/** Commits as a person would, with the snapshots that git's hooks take. */
export function commitAll(repo, ...flags) {
  repo.json("save");
  repo.git("add", "-A");
  repo.git("commit", "-q", ...(flags.length > 0 ? flags : ["-m", "Work"]));
  repo.json("save");
}

/** Leaves only the lasting record to answer. */
export function pruneAll(repo) {
  repo.json("save", "-m", "Latest");
  expectRemoved(repo.json("prune", "--keep", "1"));
}

function expectRemoved({ removed }) {
  if (removed === 0) throw new Error("nothing was pruned");
}

/** Every object of a repository, reachable or not. */
export const allObjects = (repo) => repo.exec("git", ["cat-file", "--batch-all-objects", "--batch"]).stdout;

export const agentsOf = (repo, path) =>
  Object.fromEntries(
    repo
      .json("blame", path)
      .lines.filter(({ author }) => author === "agent")
      .map(({ text, agent }) => [text, agent]),
  );
