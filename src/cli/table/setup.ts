import type { CommandSpec } from "../command.js";

export const SETUP_COMMANDS: CommandSpec[] = [];
