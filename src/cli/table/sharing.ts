import type { CommandSpec } from "../command.js";

export const SHARING_COMMANDS: CommandSpec[] = [];
