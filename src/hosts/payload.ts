// Reads values of unknown shape. A value of the wrong type counts as missing.
import { attempt } from "../errors.js";
import { isObject } from "../text/schemas.js";
import type { Payload } from "./host.js";

export function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function textsOf(value: unknown): string[] {
  return Array.isArray(value) ? value.flatMap((item) => textOf(item) ?? []) : [];
}

/** Some agents send an object as JSON text. */
export function fieldsOf(value: unknown): Payload {
  const parsed = typeof value === "string" ? attempt((): unknown => JSON.parse(value)) : value;
  return isObject(parsed) ? parsed : {};
}
