// Plays an agent: sends the events that Claude Code would, and does to the files what its tools would.
import { utimesSync } from "node:fs";
import { HOSTS, onAgentEvent } from "./internals.js";
import { makeRepo } from "./sandbox.js";

/** A repository with one commit, and the record of `init` that hooks ask for. */
export function hookedRepo(files = { a: "1\n" }, ...initFlags) {
  const record = { format: 1, agents: [], files: [], folders: [], excluded: [], config: {} };
  return makeRepo(files, ...initFlags).write({ ".git/checkpoint/installed.json": JSON.stringify(record) });
}

/** Writes as a person would: later than any formatter that follows an agent's edit. */
export function byHand(repo, files) {
  repo.write(files);
  const later = Date.now() / 1000 + 10;
  for (const name of Object.keys(files)) if (files[name] !== null) utimesSync(repo.path(name), later, later);
}

export const numbered = (changes = {}) =>
  Array.from({ length: 20 }, (_, at) => `${changes[at + 1] ?? `line ${at + 1}`}\n`).join("");

export class Agent {
  turns = 0;
  calls = 0;
  /** Whether its hooks are those of `init --global`. */
  isGlobal = false;
  /** All that hooks have told the model, and the person. */
  told = [];
  shown = [];

  constructor(
    public repo,
    public conversation = "A",
    public host = "claude",
  ) {}

  async send(event, fields = {}) {
    const { repo, conversation } = this;
    const turn = `${conversation}-${this.turns}`;
    const payload = { session_id: conversation, cwd: repo.dir, prompt_id: turn, turn_id: turn, ...fields };
    const reply = await onAgentEvent(this.host, event, JSON.stringify(payload), repo.options, this.isGlobal);
    if (reply.hookSpecificOutput) this.told.push(reply.hookSpecificOutput.additionalContext);
    if (reply.systemMessage) this.shown.push(reply.systemMessage);
    return reply;
  }

  prompt(prompt = "Carry on") {
    this.turns++;
    return this.send("UserPromptSubmit", { prompt });
  }

  stop(reply = "Done.") {
    return this.send("Stop", { last_assistant_message: reply });
  }

  /** Sends the event before a call, and resolves to a function that sends the one after it. */
  async open(tool, input, fields = {}) {
    const call = { tool_name: tool, tool_input: input, tool_use_id: `call-${++this.calls}`, ...fields };
    await this.send("PreToolUse", call);
    // A busy machine must not make a call slow.
    return (event = "PostToolUse", ranMs = 0) => this.send(event, { ...call, duration_ms: ranMs });
  }

  openEdit(path, fields) {
    return this.open("Write", { file_path: this.repo.path(path) }, fields);
  }

  async edit(path, content, fields) {
    const close = await this.openEdit(path, fields);
    this.repo.write({ [path]: content });
    return close();
  }

  async shell(command) {
    const close = await this.open("Bash", { command });
    return close(this.repo.exec("sh", ["-c", command]).status === 0 ? "PostToolUse" : "PostToolUseFailure");
  }

  /** A command that takes 14 seconds. `does` stands for what happens meanwhile: a script, a function, or a person's files. */
  slow(command, ...does) {
    return async () => {
      const close = await this.open("Bash", { command });
      for (const work of does.length > 0 ? does : [command])
        if (typeof work === "string") this.repo.sh(work);
        else if (typeof work === "function") await work();
        else byHand(this.repo, work);
      await close("PostToolUse", 14_000);
    };
  }

  /** Each step is a shell command, `{ path: content }` for edits, or a function. */
  async turn(prompt, ...steps) {
    await this.prompt(prompt);
    for (const step of steps) {
      if (typeof step === "string") await this.shell(step);
      else if (typeof step === "function") await step();
      else for (const [path, content] of Object.entries(step)) await this.edit(path, content);
    }
    await this.stop();
  }
}

export function withAgent(files) {
  const repo = hookedRepo(files);
  return { repo, agent: new Agent(repo) };
}

/** Runs the `git checkpoint` command that a message or a hint ends with, or quotes first. */
export function follow(repo, text) {
  return repo.sh(/`(git checkpoint [^`]+)`/.exec(text)?.[1] ?? /git checkpoint .*$/.exec(text)[0]);
}

/** Gives an agent settings with hooks for its prompts and none for its calls. */
export function withoutCallHooks(repo, host = "claude") {
  const { hooks, events } = HOSTS[host];
  const prompt = Object.keys(events).find((event) => events[event] === "prompt");
  const settings = { hooks: { [prompt]: [hooks.entry(`git checkpoint hook ${host} ${prompt}`, prompt)] } };
  return repo.write({ [hooks.file]: JSON.stringify(settings), ".git/info/exclude": `${hooks.file}\n` });
}
