// Runs one turn of the real Codex CLI against a mock model, and checks what our hooks left behind.
// It is not part of CI. It needs Linux, `unshare` and `ip`:  npm run test:host
import { equal, match, ok } from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

/** Installs the CLI, then runs this file again where the only network is loopback. */
function isolate(): void {
  const work = mkdtempSync(join(tmpdir(), "git-checkpoint-host-"));
  try {
    execFileSync("npm", ["install", "--silent", "--prefix", work, "@openai/codex"], { stdio: "inherit" });
    const again = [process.execPath, ...process.execArgv, process.argv[1]!, work];
    execFileSync(
      "unshare",
      ["--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...again],
      { stdio: "inherit" },
    );
  } finally {
    rmSync(work, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** The model first asks for a shell command that wrecks a file, and then says that it is done. */
function answer(response: ServerResponse, isFirst: boolean): void {
  const item = isFirst
    ? {
        type: "function_call",
        call_id: "call",
        name: "exec_command",
        arguments: JSON.stringify({ cmd: "echo wrecked > work.txt" }),
      }
    : {
        type: "message",
        role: "assistant",
        id: "message",
        content: [{ type: "output_text", text: "Done." }],
      };
  const events = [
    { type: "response.created", response: { id: "r" } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id: "r" } },
  ];
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
}

async function runTurn(work: string): Promise<void> {
  const [home, cwd, bin] = ["home", "repo", "node_modules/.bin"].map((name) => join(work, name)) as [
    string,
    string,
    string,
  ];
  for (const folder of [join(home, ".codex"), cwd]) mkdirSync(folder, { recursive: true });
  symlinkSync(resolve("dist/cli/git-checkpoint.cjs"), join(bin, "git-checkpoint"));
  const env = { HOME: home, PATH: [bin, dirname(process.execPath), "/usr/bin", "/bin"].join(":") };
  const sh = (script: string): string => execFileSync("sh", ["-ec", script], { cwd, env, encoding: "utf8" });
  sh(
    'git init -q; echo precious > work.txt; git checkpoint init --agent codex; git checkpoint save -q --goal "Paint the heron blue"',
  );

  const requests: string[] = [];
  const server = createServer((request, response) => {
    let body = "";
    request.on("data", (chunk: Buffer) => (body += chunk.toString()));
    request.on("end", () =>
      request.url?.endsWith("/responses")
        ? answer(response, requests.push(body) === 1)
        : response.writeHead(404).end(),
    );
  });
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  const provider = `[model_providers.mock]\nname = "mock"\nwire_api = "responses"\nbase_url = "http://127.0.0.1:${(server.address() as AddressInfo).port}/v1"`;
  writeFileSync(
    join(home, ".codex/config.toml"),
    `model = "mock"\nmodel_provider = "mock"\n${provider}\n[projects."${cwd}"]\ntrust_level = "trusted"\n`,
  );

  // A person would approve the hooks in /hooks. These are our own, in a throwaway home.
  const args = [
    "exec",
    "--dangerously-bypass-hook-trust",
    "--sandbox",
    "danger-full-access",
    "Tidy the file",
  ];
  const codex = spawn("codex", args, { cwd, env, stdio: ["ignore", "inherit", "inherit"], timeout: 90_000 });
  await new Promise((ended) => codex.on("close", ended));
  server.close();

  ok(requests[0]?.includes("Paint the heron blue"), "the notes reach the model");
  match(sh("git checkpoint log"), /turn .*codex: Tidy the file\n.*prompt .*codex: Tidy the file/);
  equal(readFileSync(join(cwd, "work.txt"), "utf8"), "wrecked\n");
  sh("git checkpoint undo");
  equal(readFileSync(join(cwd, "work.txt"), "utf8"), "precious\n");
  console.log(`ok: ${sh("codex --version").trim()} got the notes, left snapshots, and its turn was undone`);
}

if (process.argv[2] === undefined) isolate();
else await runTurn(process.argv[2]);
