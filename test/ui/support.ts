import { request } from "node:http";
import { onTestFinished } from "vitest";
import { until } from "../support/sandbox.js";

/** Starts `git checkpoint ui` for one test. `send` goes to that server and nowhere else. */
export async function startUi(repo, flags = ["--no-open"]) {
  const running = repo.start("ui", ...flags);
  onTestFinished(() => running.kill());
  await until(() => running.output.stdout.endsWith("\n") || running.child.exitCode !== null);
  const url = running.output.stdout.trim();
  const { origin, port, hash } = new URL(url);
  const token = hash.replace("#token=", "");
  const send = (path, { method = "POST", body = "{}", ...changed } = {}) =>
    new Promise((resolve, reject) => {
      const wanted = { origin, authorization: `Bearer ${token}`, ...changed };
      const headers = Object.fromEntries(Object.entries(wanted).filter(([, value]) => value !== null));
      request({ host: "127.0.0.1", port, path, method, headers }, async (response) => {
        const text = Buffer.concat(await response.toArray()).toString();
        resolve({ status: response.statusCode, headers: response.headers, text });
      })
        .on("error", reject)
        .end(method === "POST" ? body : undefined);
    });
  const call = async (name, input = {}) =>
    JSON.parse((await send(`/api/${name}`, { body: JSON.stringify(input) })).text);
  return { ...running, url, origin, port, token, send, call };
}
