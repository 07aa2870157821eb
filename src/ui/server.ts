import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { overview } from "../actions/browse/overview.js";
import { attempt, CheckpointError, explain, reasonOf, usageError } from "../errors.js";
import { packageFile } from "../os/package-files.js";
import { orStrayError } from "../stray-errors.js";
import type { Options } from "../turns/conversation.js";
import { CALLS, type Call } from "./calls.js";
import { isOwnPage, Keys, LOOPBACK, SAFETY_HEADERS } from "./guard.js";

export interface Served {
  url: string;
  /** A link that works once. */
  ticketUrl: string;
  /** Resolves once any change that is under way is complete. */
  close(): Promise<void>;
}

interface Reply {
  status: number;
  type: string;
  body: string | Buffer;
}

const MAX_BODY_BYTES = 8 * 2 ** 20;
const LINK_HINT = "open the link that `git checkpoint ui` printed";
const PAGE_FILES = [
  ["/", "index.html", "text/html"],
  ["/page.js", "page.js", "text/javascript"],
  ["/page.css", "page.css", "text/css"],
  ["/icon.svg", "icon.svg", "image/svg+xml"],
] as const;

const json = (status: number, value: object): Reply => ({
  status,
  type: "application/json",
  body: JSON.stringify(value),
});

const refusal = (status: number, code: string, message: string, hint = LINK_HINT): Reply =>
  json(status, { error: { code, message, hint } });

async function readJson(request: IncomingMessage): Promise<unknown> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request as AsyncIterable<Buffer>)
    if ((size += chunk.length) <= MAX_BODY_BYTES) chunks.push(chunk);
  if (size > MAX_BODY_BYTES) throw usageError("the request is too large", "tick fewer files");
  const body = attempt((): unknown => JSON.parse(Buffer.concat(chunks).toString()));
  if (body === undefined) throw usageError("the request is not JSON", "reload the page");
  return body;
}

/** Serves the page on loopback. Port 0 takes any free one. */
export async function serve(port: number, options: Options): Promise<Served> {
  const { root } = await overview(options);
  const keys = new Keys();
  const calls = new Map<string, Call<unknown, unknown>>(
    Object.entries(CALLS).map(([name, call]) => [`/api/${name}`, call]),
  );
  // These hold nothing of the repository, so they need no token.
  const files = new Map<string, Reply>(
    PAGE_FILES.map(([path, name, type]) => [
      path,
      { status: 200, type, body: readFileSync(packageFile("dist", "ui", name)) },
    ]),
  );
  let writing: Promise<unknown> = Promise.resolve();

  async function perform(call: Call<unknown, unknown>, input: unknown): Promise<Reply> {
    const warnings = new Set<string>();
    const onWarning = (warning: string): void => void warnings.add(warning);
    const run = (): Promise<unknown> =>
      orStrayError(async () => call.run(input, { cwd: options.cwd, env: options.env, root, onWarning }));
    const result = call.writes ? (writing = writing.then(run, run)) : run();
    return json(200, { result: await result, warnings: [...warnings] });
  }

  async function answer(request: IncomingMessage): Promise<Reply> {
    const { method, headers, url = "" } = request;
    if (!isOwnPage(method, headers, request.socket.localPort ?? 0))
      return refusal(403, "forbidden", "this server answers its own page only");
    if (method !== "POST")
      return (method === "GET" && files.get(url)) || refusal(404, "not-found", "there is no such page");
    if (url === "/api/enter" && (keys.admits(headers) || keys.redeems(headers)))
      return json(200, { result: keys.token, warnings: [] });
    if (!keys.admits(headers)) return refusal(401, "no-token", "this link is incomplete or out of date");
    const call = calls.get(url);
    return call ? perform(call, await readJson(request)) : refusal(404, "not-found", "there is no such call");
  }

  const server = createServer((request, response) => {
    void answer(request)
      .catch((thrown: unknown) => {
        const { code, message, hint } = explain(thrown);
        return refusal(code === "unexpected" ? 500 : 400, code, message, hint);
      })
      .then(({ status, type, body }) =>
        response.writeHead(status, { ...SAFETY_HEADERS, "Content-Type": `${type}; charset=utf-8` }).end(body),
      );
  });
  await once(server.listen(port, LOOPBACK), "listening").catch((error: unknown) => {
    const hint = "pick another with --port, or leave it out to get a free one";
    throw new CheckpointError("port-unavailable", `cannot use port ${port}: ${reasonOf(error)}`, hint, error);
  });
  const link = (secret: string): string =>
    `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/#token=${secret}`;
  return {
    url: link(keys.token),
    ticketUrl: link(keys.ticket),
    async close() {
      server.close();
      await Promise.allSettled([writing]);
      server.closeAllConnections();
    },
  };
}
