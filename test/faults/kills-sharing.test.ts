import { test } from "vitest";
import { killRepeatedly } from "./kills.js";
import { LIMIT } from "./runs.js";

test.each(["handoff", "take", "pull"])("a killed %s loses nothing", LIMIT, killRepeatedly);
