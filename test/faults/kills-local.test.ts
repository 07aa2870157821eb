import { test } from "vitest";
import { killRepeatedly } from "./kills.js";
import { LIMIT } from "./runs.js";

test.each(["save", "save with notes", "rollback", "prune", "approve"])(
  "a killed %s loses nothing",
  LIMIT,
  killRepeatedly,
);
