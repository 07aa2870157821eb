// Preflight: checks that each thing which the rules require is there. Nothing is run to find out.
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Repo } from "../../git/repo.js";
import { MCP_FILES, SKILL_FOLDERS } from "../../hosts/index.js";
import { profileFolder } from "../../os/platform.js";
import { findProgram, isProgram } from "../../os/programs.js";
import type { Rules } from "./rules.js";

async function configuredServers(places: readonly string[]): Promise<string[]> {
  const [{ parse: parseJson }, { parse: parseToml }] = await Promise.all([
    import("jsonc-parser"),
    import("smol-toml"),
  ]);
  return places
    .flatMap((place) => MCP_FILES.map((name) => join(place, name)))
    .flatMap((file) => {
      try {
        const text = readFileSync(file, "utf8").replace(/^\ufeff/, "");
        return Object.keys(
          file.endsWith(".toml")
            ? (parseToml(text).mcp_servers ?? {})
            : ((parseJson(text) as { mcpServers?: object }).mcpServers ?? {}),
        );
      } catch {
        return []; // A host could not use that file either.
      }
    });
}

/** One line for each thing that is missing. */
export async function missingRequirements(repo: Repo, { requires = {} }: Rules): Promise<string[]> {
  const { executables = [], files = [], env = [], skills = [], mcpTools = [] } = requires;
  const places = [repo.root, profileFolder(repo.env)].filter((place) => place !== undefined);
  const servers = mcpTools.length > 0 ? await configuredServers(places) : [];
  const lacking = (kind: string, names: string[], isThere: (name: string) => unknown): string[] =>
    names.filter((name) => !isThere(name)).map((name) => `${kind} ${name}`);
  return [
    ...lacking("executable", executables, (name) =>
      name.includes("/") ? isProgram(resolve(repo.root, name)) : findProgram(name, repo.env),
    ),
    ...lacking("file", files, (name) => existsSync(join(repo.root, name))),
    ...lacking("variable", env, (name) => repo.env[name]),
    ...lacking("skill", skills, (name) =>
      places.some((place) =>
        SKILL_FOLDERS.some((folder) => existsSync(join(place, folder, name, "SKILL.md"))),
      ),
    ),
    ...lacking(
      "MCP tool",
      mcpTools,
      (name) => servers.includes(name) || servers.includes(name.replace(/^mcp__/, "").split(/__|[/.:]/)[0]!),
    ),
  ];
}
