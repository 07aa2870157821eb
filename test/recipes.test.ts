import { expect, test } from "vitest";
import { Agent } from "./support/agent.js";
import { makeRepo } from "./support/sandbox.js";
import { replay, sectionsOf, transcriptsIn } from "./support/transcripts.js";

function project() {
  const repo = makeRepo({
    ".gitignore": ".env\n",
    "package.json": JSON.stringify({ scripts: { test: "sh test.sh" } }),
    "test.sh": "! grep -q '<=' src/limit.js || { echo 'FAIL: the 11th request was allowed'; exit 1; }\n",
    "src/limit.js": "export const allows = (count) => count < 10;\n",
    "src/login.js": "login\n",
  }).write({ ".env": "PORT=3000\n" });
  repo.json("init", "--agent", "claude");
  return { repo, agent: new Agent(repo) };
}

/** Each brings its mishap about, follows the page's next block with `follow`, and checks that this helped. */
const RECIPES = {
  async "The agent ran `git reset --hard`"({ repo, agent }, follow) {
    const head = repo.commit({ "src/limit.js": "committed\n" });
    repo.write({ "src/login.js": "my work\n" });
    await agent.turn("Get the build green", "git reset --hard HEAD~1");
    follow(repo);
    expect(repo.git("rev-parse", "HEAD")).toBe(head);
    expect(repo.git("status", "--porcelain")).toBe(" M src/login.js");
    expect(repo.read("src/login.js")).toBe("my work\n");
  },

  async "My `.env` is gone"({ repo, agent }, follow) {
    await agent.turn("Clean up the build", "rm .env");
    await agent.turn("Add a logout", { "src/logout.js": "logout\n" });
    follow(repo);
    expect([repo.read(".env"), repo.read("src/logout.js")]).toEqual(["PORT=3000\n", "logout\n"]);
  },

  async "Which turn broke the tests?"({ repo, agent }, follow) {
    await agent.turn("Add a logout", { "src/logout.js": "logout\n" });
    await agent.turn("Tidy up", "sed -i 's/</<=/' src/limit.js");
    await agent.turn("Reword the login", { "src/login.js": "reworded\n" });
    follow(repo);
    repo.sh("sh test.sh");
    expect(repo.read("src/login.js")).toBe("reworded\n");
  },

  async "I hit the usage limit"({ repo, agent }, follow) {
    repo.write({
      "../bin/codex": { content: '#!/bin/sh\ncat "$GIT_CHECKPOINT_RESUMED" >../briefing\n', mode: 0o755 },
    });
    await agent.prompt("Share the counters through Redis");
    await agent.edit("src/redis.js", "half done\n");
    await agent.send("StopFailure", { error: "rate_limit" });
    follow(repo);
    expect(repo.read("../briefing")).toContain("Share the counters through Redis");
    expect(repo.json("restore").text).toContain("Share the counters through Redis");
    expect(repo.read("src/redis.js")).toBe("half done\n");
  },

  async "A teammate takes over"({ repo, agent }, follow) {
    repo.sh("git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main");
    repo.sh("git clone -q ../remote ../teammate");
    await agent.turn("Share the counters through Redis", { "src/redis.js": "half done\n" });
    const teammate = repo.at("../teammate");
    follow(repo);
    follow(teammate);
    expect(teammate.read("src/redis.js")).toBe("half done\n");
  },

  async "The whole project is gone"({ repo }, follow) {
    const [above, shop] = [repo.at(".."), repo.at("../shop")];
    above.sh("mv repo shop");
    const head = shop.commit({ "src/login.js": "not pushed\n" });
    await new Agent(shop).turn("Add a logout", { "src/logout.js": "logout\n" });
    above.sh("rm -rf shop");
    follow(above);
    expect(shop.git("rev-parse", "HEAD")).toBe(head);
    expect([shop.read(".env"), shop.read("src/logout.js")]).toEqual(["PORT=3000\n", "logout\n"]);
  },
};

const recipes = Object.entries(sectionsOf("docs/recipes.md")).filter(([title]) => title !== "");

test.each(recipes)("the recipe works as printed: %s", async (title, text) => {
  const blocks = transcriptsIn(text);
  await RECIPES[title](project(), (repo) => replay(repo, blocks.shift()));
  expect(blocks).toEqual([]);
});
