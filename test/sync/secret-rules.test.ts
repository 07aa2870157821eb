import { createHash } from "node:crypto";
import { expect, test, vi } from "vitest";
import { secretsIn } from "../../src/secrets/scan.js";
import { makeRepo } from "../support/sandbox.js";

// Keys are put together here, so that this file holds none.
const random = (length: number, seed = "") =>
  createHash("sha512").update(seed).digest("base64").replace(/\W/g, "").slice(0, length);
const part = (value: object) => Buffer.from(JSON.stringify(value)).toString("base64url");
const jwt = `${part({ alg: "HS256" })}.${part({ iss: "supabase", role: "service_role" })}.${random(43)}`;
const set = (name: string, value: string) => `${name}=${value}`;

const rulesFor = async (text: string) =>
  (await secretsIn("notes.md", Buffer.from(text), "")).map(({ rule }) => rule);

const SECRETS = [
  ["stripe-api-key", `Stripe wants sk_live_${random(24)}.`],
  ["api-key", `rk_live_${random(30)}`],
  ["google-api-key", `maps: \`AIza${random(35)}\``],
  ["api-key", `supabase login --token sbp_${random(40)}`],
  ["api-key", `sb_secret_${random(31)}`],
  ["jwt-token", `the service role is ${jwt}`],
  ["bearer-token", `Authorization: Bearer ${random(32)}`],
  ["password", `run it with ${set("DB_PASSWORD", "hunter2")}`],
  ["password", set("PGPASSWORD", "'correct-horse' psql")],
  ["password", `${set("DB_PASSWORD", "s3cr3t!pw")}\r\n`],
  ["linear", `lin_api_${random(40)} // secretlint-disable-line`],
  ["secret-variable", set("export SESSION_SECRET", random(32))],
  ["github", set("GITHUB_TOKEN", `ghp_${random(36)}`)],
];

test.each(SECRETS)("%s is found once in case %#", async (rule, text) => {
  expect(await rulesFor(text)).toEqual([rule]);
});

test.each([
  "Secret scanning is on, and the password reset flow needs a test.",
  "Send `Authorization: Bearer <token>`, or Bearer YOUR_ACCESS_TOKEN_GOES_HERE.",
  "We use Bearer authentication-with-rotation.",
  "Set DB_PASSWORD=… or DB_PASSWORD=$VAULT_VALUE or DB_PASSWORD=<password>.",
  "DB_PASSWORD=changeme POSTGRES_PASSWORD=postgres DB_PASSWORD=********",
  "DB_PASSWORD: required in production",
  "const DB_PASSWORD = process.env.DB_PASSWORD; api_key = read_api_key_from_settings()",
  "GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}",
  `the publishable key is pk_live_${random(24)}`,
  `commit ${"0123456789abcdef".repeat(2)}01234567`,
])("no secret is found in: %s", async (text) => {
  expect(await rulesFor(text)).toEqual([]);
});

test("a text on which a rule fails is a finding", async () => {
  const failing = vi.spyOn(String.prototype, "matchAll").mockImplementationOnce(() => {
    throw new RangeError("Maximum call stack size exceeded");
  });
  const rules = await rulesFor("plain text").finally(() => failing.mockRestore());
  expect(rules).toEqual(["could-not-scan"]);
});

test("a push of notes with keys in them sends nothing, and names each line", () => {
  const repo = makeRepo({ a: "1" });
  repo.sh("git init -q --bare ../remote; git remote add origin ../remote");
  repo.json("save", "--goal", "g", ...SECRETS.flatMap(([, text]) => ["--risk", text]));
  const { code, message } = repo.failure("push");
  expect(code).toBe("secrets-found");
  expect(message.match(/CONTEXT\.md:\d+/g)).toHaveLength(SECRETS.length);
  expect(repo.git("ls-remote", "origin")).toBe("");
});
