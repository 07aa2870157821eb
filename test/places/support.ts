import { Agent } from "../support/agent.js";
import { makeFolder } from "../support/sandbox.js";

/** A folder with no repository, for a user who has run `init --global`. */
export function plainFolder(files = {}, agentName = "claude") {
  const folder = makeFolder().write(files);
  folder.json("init", "--global", "--agent", agentName);
  return { folder, agent: globalAgent(folder), home: folder.at("../home") };
}

export const globalAgent = (folder, conversation = "A") =>
  Object.assign(new Agent(folder, conversation), { isGlobal: true });

/** The repositories `api` and `web`, each with a committed file and an untracked one, and a file beside them. */
export function folderOfRepositories() {
  const made = plainFolder({ "todo.md": "todo\n" });
  const [api, web] = ["api", "web"].map((name) => {
    const repo = made.folder.write({ [`${name}/x`]: `${name}\n` }).at(name);
    repo.sh("git init -q; git add x; git commit -qm one");
    return repo.write({ draft: `draft of ${name}\n` });
  });
  return { ...made, api, web };
}

export const backupsOf = (folder) => folder.json("recover", "--list").backups;
