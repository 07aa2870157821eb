import type { CommandSpec } from "../command.js";

export const WATCHING_COMMANDS: CommandSpec[] = [];
