import { run } from "./run.js";

void run(process.argv.slice(2), process.env).then((code) => process.exit(code));
