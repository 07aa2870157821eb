import { expect, test } from "vitest";
import { madeUpSecrets } from "../../bench/made-up-secrets.js";
import { secretsIn } from "../../src/secrets/scan.js";
import { withAgent } from "../support/agent.js";
import { mask } from "../support/internals.js";

const scan = (text) => secretsIn("notes.md", Buffer.from(text), "");

test.each([0, 1, 2, 3, 4])(
  "what stops a push is masked, and the masked text stops none: seed %i",
  async (seed) => {
    for (const { text, secret } of madeUpSecrets(seed).filter(({ isKnownForm }) => isKnownForm)) {
      const masked = await mask(text);
      expect(masked).not.toContain(secret);
      expect(await scan(text), text).not.toEqual([]);
      expect(await scan(masked), masked).toEqual([]);
    }
  },
);

test.each([
  ["curl -u a:pw https://x.test", "curl -u a:[masked] https://x.test"],
  ["**Password:** Sx21aKq9", "**Password:** [masked]"],
  ["mysql -ppw shop", "mysql -p[masked] shop"],
  ["sudo mysql -u mysql -p'two words' shop", "sudo mysql -u mysql -p'[masked]' shop"],
  ["docker login -p pw && make", "docker login -p [masked] && make"],
  ["Try 'docker login -p pw' again", "Try 'docker login -p [masked]' again"],
  ["ALTER ROLE a PASSWORD 'pw';", "ALTER ROLE a PASSWORD '[masked]';"],
  ["curl -H 'Cookie: sid=a1b2c3d4' x", "curl -H 'Cookie: [masked]' x"],
  ["curl -H 'Authorization: Bearer abc123def456'", "curl -H 'Authorization: Bearer [masked]'"],
  ["postgres://me:a/b@c@db/x", "postgres://me:[masked]@db/x"],
  ['{"api_key": "abc def"}', '{"api_key": "[masked]"}'],
  ["DB_PASSWORD=admin\r\nA=1\r\n", "DB_PASSWORD=[masked]\r\nA=1\r\n"],
])("only the secret is masked in %j", async (text, masked) => {
  expect(await mask(text)).toBe(masked);
});

test.each([
  "primary_key=True, max_token=4096",
  "Fix the token: expiry is ignored in task-queue-worker-module",
  'TOKEN="$(cat t; ./other)" ./deploy --s3_key=backups/x',
  "connect(password=password, api_key=settings.API_KEY, secret=get_secret())",
  'secret = base64Decode; errors = { password: "Password is required" }',
  "for (const name of ['DB_PASSWORD', 'DB_HOST']) read(['password', 'username'])",
  "interface Login { password: string; token: Token }",
  "mysql -p shop; mkdir -p a/b; docker run -p 8080:80 app; curl -u ada https://x.test",
  "curl -u ada:$PASSWORD http://localhost:3000/@me",
  "Add a --password flag, and make the --token option required",
  "The file begins with -----BEGIN RSA PRIVATE KEY----- and has 27 lines",
  "npm_config_registry_mirror_url and sk-spinner-fading-circle-large",
])("code and prose stay as typed: %s", async (text) => {
  expect(await mask(text)).toBe(text);
});

test("a password in a command is not stored, and the next agent is told code as it was typed", async () => {
  const { repo, agent } = withAgent();
  await agent.turn("Set primary_key=True, max_token=4096", "echo 2 > a; true mysql -pheron4711");
  expect(repo.git("cat-file", "--batch-all-objects", "--batch")).not.toContain("heron4711");
  expect(repo.json("restore").text).toContain("primary_key=True, max_token=4096");
});
