// `npm start -- <arguments>`: gets ready, then runs the tool in the folder where npm was called.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { root } from "./ready.js";

const tool = join(root, "dist", "cli", "git-checkpoint.cjs");
const { status } = spawnSync(process.execPath, [tool, ...process.argv.slice(2)], {
  cwd: process.env.INIT_CWD,
  stdio: "inherit",
});
process.exit(status ?? 1);
