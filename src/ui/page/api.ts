import type { Call, CALLS } from "../calls.js";

export type CallName = keyof typeof CALLS;
export type InputOf<Name extends CallName> = Parameters<(typeof CALLS)[Name]["run"]>[0];
export type ResultOf<Name extends CallName> =
  (typeof CALLS)[Name] extends Call<never, infer Result> ? Result : never;

export interface Problem {
  code: string;
  message: string;
  hint: string;
}

/** A result or an error. Neither, while it is awaited. */
export interface Answer<Result> {
  result?: Result;
  warnings?: string[];
  error?: Problem;
  /** The answer to the latest question is still awaited. */
  isStale?: boolean | undefined;
}

const OFFLINE: Problem = {
  code: "offline",
  message: "the server has stopped",
  hint: "run `git checkpoint ui` again, and open its new link",
};

async function post<Result>(name: string, input: object, token: string | null): Promise<Answer<Result>> {
  try {
    const response = await fetch(`/api/${name}`, {
      method: "POST",
      headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
      // Under the page's own policy, some browsers would send `Origin: null`.
      referrerPolicy: "same-origin",
      body: JSON.stringify(input),
    });
    return (await response.json()) as Answer<Result>;
  } catch {
    return { error: OFFLINE };
  }
}

export function ask<Name extends CallName>(
  name: Name,
  input: InputOf<Name>,
): Promise<Answer<ResultOf<Name>>> {
  return post(name, input, sessionStorage.getItem("token"));
}

export const secretInAddress = (): string | null => /^#token=(.*)/.exec(location.hash)?.[1] ?? null;

/** Moves the link's secret out of the address bar, into storage that lasts as long as the tab. */
export async function enter(): Promise<void> {
  const secret = secretInAddress();
  if (secret === null) return;
  history.replaceState(null, "", "/");
  const { result } = await post<string>("enter", {}, secret);
  if (result) sessionStorage.setItem("token", result);
}
