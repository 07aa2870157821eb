import { writeFileSync } from "node:fs";
import { commandReference } from "./reference.js";

writeFileSync("docs/commands.md", commandReference());
