import { claude } from "./claude.js";
import { codex } from "./codex.js";
import { cursor } from "./cursor.js";
import { gemini } from "./gemini.js";

export const HOSTS = { claude, codex, gemini, cursor };

export type HostName = keyof typeof HOSTS;
