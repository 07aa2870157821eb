// A model on 127.0.0.1 that plays a script.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { Agent } from "./agents.js";
import type { Answer } from "./streams.js";

/** One answer of the model. `mcp` is a tool of our server, `tool` any other, and `error` an HTTP status. */
export type Step =
  | { shell: string }
  | { create: string; content: string }
  | { mcp: string; input: object }
  | { tool: string; input: object }
  | { error: number };

export interface Script {
  prompt: string;
  steps: Step[];
  reply?: string;
  /** Further arguments for the agent. */
  args?: string[];
  /** Has `git checkpoint resume`, with these arguments, start the agent's terminal interface, under tmux. */
  resume?: string[];
}

interface Request {
  model?: string;
  stream?: boolean;
  tools?: unknown[];
  input?: { tools?: unknown[] }[];
  text?: { format?: unknown };
}

/** A request without tools, or for a fixed format, is a side job such as a title. */
const isSideJob = ({ tools, input, text: output }: Request): boolean =>
  Boolean(output?.format) || !(tools?.length || input?.some((item) => item.tools?.length));

function answerTo(agent: Agent, step: Exclude<Step, { error: number }>): Answer {
  if ("shell" in step) return { use: agent.shell(step.shell) };
  if ("create" in step) return { use: agent.create(step.create, step.content) };
  return { use: { name: "mcp" in step ? agent.mcpTool(step.mcp) : step.tool, input: step.input } };
}

/** `requests` collects the body of each request that took a step or the reply. */
export async function startModel(agent: Agent, script: Script): Promise<{ url: string; requests: string[] }> {
  const steps = [...script.steps];
  const requests: string[] = [];
  const server = createServer(async (request, response) => {
    const raw = await text(request);
    const body: Request = raw.startsWith("{") ? JSON.parse(raw) : {};
    const refuse = (code: number): unknown =>
      response
        .writeHead(code, { "content-type": "application/json" })
        .end(JSON.stringify({ error: { type: "api_error", code, message: "Scripted failure" } }));
    const send = (answer: Answer): unknown =>
      response
        .writeHead(200, { "content-type": "text/event-stream" })
        .end(agent.stream(answer, body.model ?? "mock"));

    if (!body.stream && !request.url?.includes(":streamGenerateContent")) return refuse(404);
    if (isSideJob(body)) return send({ text: "Mock text" });
    requests.push(raw);
    const step = steps[0];
    if (step && "error" in step) return refuse(step.error);
    steps.shift();
    const { reply = "Done." } = script;
    const finish = agent.finish?.(reply);
    const mustFinish = finish && JSON.stringify(body.tools).includes(`"${finish.name}"`);
    return send(step ? answerTo(agent, step) : mustFinish ? { use: finish } : { text: reply });
  });
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  server.unref();
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}
