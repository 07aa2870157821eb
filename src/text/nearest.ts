import { closest, distance } from "fastest-levenshtein";

export function nearest(typed: string, choices: readonly string[]): string | undefined {
  return choices.length === 0 ? undefined : closest(typed, choices);
}

/** The nearest choice, if it is near enough to be what was meant. */
export function likelyMeant(typed: string, choices: readonly string[]): string | undefined {
  const choice = nearest(typed, choices);
  return choice !== undefined && distance(typed, choice) <= Math.max(2, typed.length / 3)
    ? choice
    : undefined;
}
