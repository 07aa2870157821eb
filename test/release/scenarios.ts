// Each scenario uses the built package as its users do, and returns what came back, by label.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import ts from "typescript";
import { expect } from "vitest";
import { connect } from "../support/mcp.js";
import { makeRepo, PROJECT, until } from "../support/sandbox.js";
import { startUi } from "../ui/support.js";

const FILES = { "a.txt": "1\n", "design.md": "# Design\n" };
const NOTES = {
  goal: "Limit requests",
  state: "Half done",
  did: ["Wrote the bucket"],
  next: ["Share the counters"],
  todo: ["Document it"],
  stage: "plan",
};
const REVIEW = {
  goalCompletion: "Unclear",
  findings: [
    {
      title: "No test",
      severity: "Blocker",
      impact: "It may break",
      evidence: "`a.txt:1`",
      recommendedFix: "Add one",
    },
  ],
};
const GATE = ["--reason", "ConfirmDirection", "--artifact", "design.md"];

/** A command's flags, such as `--message=` for one that takes a value, and `-m/--message=` for its short form. */
export function flagsIn(help) {
  const lines = help.matchAll(/^ +(?:(-\w), )?(--?\w[\w-]*)( <[^>]+>)?(?: {2}|$)/gm);
  return [...lines].flatMap(([, short, long, value]) => {
    const flag = value ? `${long}=` : long;
    return short ? [flag, `${short}/${flag}`] : [flag];
  });
}

/** The inputs in a JSON Schema: each type, each allowed value, and which are required. */
export function inputsOf(schema, path = "") {
  const fields = Object.entries(schema.properties ?? {});
  return [
    ...[schema.type ?? []].flat().map((type) => `${path}:${type}`),
    ...(schema.enum ?? []).map((value) => `${path}=${encodeURIComponent(value)}`),
    ...(schema.anyOf ?? schema.oneOf ?? []).flatMap((choice) => inputsOf(choice, path)),
    ...(schema.items ? inputsOf(schema.items, `${path}[]`) : []),
    ...fields.flatMap(([key, field]) => inputsOf(field, `${path}.${key}`)),
    ...(schema.required ?? []).map((key) => `${path}.${key}:required`),
  ];
}

function recorder(results) {
  return (repo, label, ...args) => {
    const { status, stdout } = repo.cli("--json", ...(args.length > 0 ? args : label.split(" ")));
    results[label] = { status, json: JSON.parse(stdout) };
    return results[label].json;
  };
}

async function firstLine(repo, args, provoke = () => {}) {
  const running = repo.start("--json", ...args);
  try {
    provoke();
    await until(() => /}\n$/.test(running.output.stdout) || running.child.exitCode !== null);
    return { json: JSON.parse(running.output.stdout.split(/(?<=^(?:\{.*)?\})\n/m)[0]) };
  } finally {
    await running.kill();
  }
}

async function snapshots() {
  const results = {};
  const run = recorder(results);
  const repo = makeRepo(FILES);
  run(repo, "save -m first --name first");
  run(repo.write({ "a.txt": "2\n", "b.txt": "new\n" }), "diff");
  run(repo, "save --name second");
  for (const line of [
    "log",
    "show second",
    "show second --stat",
    "show second a.txt",
    "diff first second",
    "rollback first --dry-run",
    "rollback first",
    "undo",
    "redo",
    "rollback second -- a.txt",
    "revert second",
    "prune --keep 1 --dry-run",
    "prune --path b.txt",
    "show no-such-point",
    "log --no-such-flag",
    "no-such-command",
    "completion bash",
    "init --agent claude",
    "doctor",
    "uninstall --purge --yes",
  ])
    run(repo, line);
  run(repo.at("../tmp"), "log outside a repository", "log");
  results["ui"] = await firstLine(repo, ["ui", "--no-open"]);
  results["watch"] = await firstLine(repo, ["watch", "--settle", "50"], () => repo.write({ "a.txt": "3\n" }));
  return results;
}

function sessions() {
  const results = {};
  const run = recorder(results);
  const repo = makeRepo(FILES);
  repo.sh("git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main");
  repo.sh("git clone -q ../remote ../clone");
  repo.write({ "../notes.json": JSON.stringify(NOTES), "../review.json": JSON.stringify(REVIEW) });
  run(repo, "start limiter --goal Limit");
  run(repo.write({ "a.txt": "2\n" }), "save --from ../notes.json");
  repo.write({ "a.txt": "3\n" });
  for (const line of [
    "review --from ../review.json",
    "review",
    "status",
    "restore",
    "sessions",
    "use --none",
    "use limiter",
    "handoff limiter redis --dry-run",
    "handoff limiter redis",
    "push origin",
  ])
    run(repo, line);
  for (const line of ["pull", "take redis"]) run(repo.at("../clone"), line);
  const old = makeRepo(FILES).write({
    ".ai_state/_index.md": "# Index\n",
    ".ai_state/.snapshots/pre-compact-2026-03-01-120000.md": "# Index\n",
  });
  run(old, "import");
  return results;
}

function gates() {
  const results = {};
  const run = recorder(results);
  const repo = makeRepo(FILES);
  run(repo, "gate check of a missing gate", "gate", "check", "design");
  run(repo, "gate open", "gate", "open", "design", ...GATE);
  run(repo, "gate check of a pending gate", "gate", "check", "design");
  run(repo, "request-changes design -m Shorter");
  run(repo, "gate check after requested changes", "gate", "check", "design");
  run(repo.write({ "design.md": "# Short\n" }), "gate reopen design");
  for (const line of [
    "approve design -m Good",
    "gate wait design",
    "gate list",
    "gate show design",
    "gate export ../out",
    "preflight",
  ])
    run(repo, line);
  run(repo, "gate check of an approved gate", "gate", "check", "design");
  run(
    repo.write({ "design.md": "# Changed\n" }),
    "gate check of a stale approval",
    "gate",
    "check",
    "design",
  );
  run(repo, "gate eval passes -- true");
  run(repo, "gate eval fails -- false");
  run(repo, "reject fails -m No");
  run(repo, "gate check of a rejected gate", "gate", "check", "fails");
  repo.commit({ [RULES]: "requires:\n  files: [absent.txt]\n" });
  run(repo, "preflight with something missing", "preflight");
  return results;
}

export const RULES = ".checkpoint.yaml";
export const COMMAND_SCENARIOS = { snapshots, sessions, gates };

export async function tools() {
  const repo = makeRepo(FILES);
  const { client, raw } = await connect(repo);
  const results = {};
  const call = async (label, input = {}) => {
    const { isError, structuredContent } = await raw(label.split(" ")[0], input);
    results[label] = { failed: isError === true, json: structuredContent };
  };
  await call("save", { message: "First", name: "first" });
  await call("save with notes", NOTES);
  repo.write({ "a.txt": "2\n", "b.txt": "new\n" });
  await call("status");
  await call("restore", { history: true, budget: 4000 });
  await call("diff", { from: "first", paths: ["a.txt"] });
  await call("log", { count: 5, all: true });
  await call("show", { point: "first" });
  await call("show of a file", { point: "first", path: "a.txt" });
  await call("show of an unknown point", { point: "no-such-point" });
  await call("review with a result", { result: REVIEW });
  await call("review");
  await call("gate_open", { name: "design", reason: "ConfirmDirection", artifacts: ["design.md"] });
  repo.json("request-changes", "design", "-m", "Shorter");
  await call("gate_list");
  repo.write({ "design.md": "# Short\n" });
  await call("gate_reopen", { gate: "design" });
  await call("gate_show", { gate: "design" });
  repo.json("approve", "design");
  await call("handoff", { source: results["save with notes"].json.session, target: "redis" });
  await call("rollback", { point: "first", only: "code" });
  const listed = (await client.listTools()).tools;
  return {
    results,
    inputs: Object.fromEntries(listed.map((tool) => [tool.name, inputsOf(tool.inputSchema)])),
  };
}

export async function page() {
  const repo = makeRepo(FILES);
  const first = repo.json("save", "--name", "first").id;
  const { session } = repo.write({ "a.txt": "2\n" }).json("save", "--goal", "Limit", "--did", "Began");
  const second = repo.write({ "a.txt": "3\n" }).json("save", "-m", "Second").id;
  repo.json("gate", "open", "design", ...GATE);
  const { send } = await startUi(repo);
  const results = {};
  const call = async (label, input = {}, headers = {}) => {
    const { status, text } = await send(`/api/${label.split(" ")[0]}`, {
      body: JSON.stringify(input),
      ...headers,
    });
    results[label] = { status, json: JSON.parse(text) };
    return results[label].json.result;
  };
  for (const name of ["enter", "overview", "timeline", "sessions", "gates"]) await call(name);
  await call("timeline with filters", { session, text: "Second", path: "a.txt" });
  await call("timeline from a cursor", { worktree: "refs/checkpoints", cursor: {} });
  await call("compare", { point: second });
  await call("compare with options", { point: second, against: first, filter: "a.txt", page: 0 });
  const notes = await call("notes", { session });
  await call("notesChange", { session, commit: /"commit":"(\w+)"/.exec(JSON.stringify(notes))[1] });
  await call("gate", { gate: "design" });
  await call("decide", { gate: "design", action: "approve", round: 1, message: "Good", sign: false });
  for (const step of [
    { kind: "rollback", point: first, paths: ["a.txt"] },
    { kind: "undo" },
    { kind: "redo" },
  ]) {
    const { digest } = await call(`preview of ${step.kind}`, { step });
    await call(`apply of ${step.kind}`, { step, digest });
  }
  await call("apply of a changed plan", { step: { kind: "rollback", point: second }, digest: "old" });
  await call("overview without the token", {}, { authorization: null });
  await call("no-such-call");
  const files = {};
  for (const path of ["/", "/page.js", "/page.css", "/icon.svg"]) {
    const { status, headers } = await send(path, { method: "GET" });
    files[path] = `${status} ${headers["content-type"].split(";")[0]}`;
  }
  return { results, files };
}

export const load = (name) => import(pathToFileURL(join(PROJECT, `dist/lib/${name}.js`)).href);

/** The names of the values and types that a declaration file exports. */
export function declaredIn(file) {
  const path = join(PROJECT, file);
  const program = ts.createProgram([path], { noLib: true, types: [], module: ts.ModuleKind.NodeNext });
  const checker = program.getTypeChecker();
  return checker
    .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(path)))
    .map(({ name }) => name);
}

export async function library() {
  const lib = await load("index");
  // The reader cannot read reftable.
  const repo = makeRepo(FILES, ...(process.env.TEST_REF_FORMAT === "reftable" ? ["--ref-format=files"] : []));
  const { options } = repo;
  const results = {};
  results["save(options)"] = await lib.save({ ...options, message: "First", name: "first" });
  results["start(name, options)"] = await lib.start("limiter", { ...options, goal: "Limit" });
  repo.write({ "a.txt": "2\n" });
  results["save(options) with notes"] = await lib.save({ ...options, notes: NOTES });
  repo.write({ "a.txt": "3\n" });
  for (const name of ["log", "diff", "status", "restore", "sessions"])
    results[`${name}(options)`] = await lib[name](options);
  results["show(point, options)"] = await lib.show("first", options);
  results["readFile(point, path, options)"] = await lib.readFile("first", "a.txt", options);
  results["rollback(point, options)"] = await lib.rollback("first", { ...options, paths: ["a.txt"] });
  expect(repo.read("a.txt")).toBe("1\n");
  results["undo(options)"] = await lib.undo(options);
  results["redo(options)"] = await lib.redo(options);
  results["use(null, options)"] = await lib.use(null, options);
  results["use(name, options)"] = await lib.use("limiter", options);
  repo.write({ "a.txt": "4\n" });
  results["handoff(source, target, options)"] = await lib.handoff("limiter", "redis", options);
  results["take(name, options)"] = await lib.take("redis", { ...options, worktree: repo.path("../redis") });
  repo.json("gate", "open", "design", ...GATE);
  const reader = await (await load("reader")).openReader({ dir: repo.dir });
  results["reader.snapshots(options)"] = await reader.snapshots({ count: 50, all: true });
  results["reader.readFile(point, path)"] = await reader.readFile("first", "a.txt");
  results["reader.sessions()"] = await reader.sessions();
  results["reader.gates()"] = await reader.gates();
  return results;
}
