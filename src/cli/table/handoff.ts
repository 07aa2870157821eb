import type { CommandSpec } from "../command.js";

export const HANDOFF_COMMANDS: CommandSpec[] = [];
