import { writeFileSync } from "node:fs";
import { commandReference } from "./reference.js";
import { schemaFiles } from "./schemas.js";

writeFileSync("docs/commands.md", commandReference());
for (const [path, content] of schemaFiles()) writeFileSync(path, content);
