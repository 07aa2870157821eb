import type { CommandSpec } from "../command.js";

export const UPKEEP_COMMANDS: CommandSpec[] = [];
