// What may be stored of an event's prompt, reply and command: masked, and cut to size.
import { stripVTControlCharacters } from "node:util";
import type { HookEvent } from "../hosts/host.js";
import { mask, maskAndCut } from "../secrets/mask.js";

const MAX_PROMPT_BYTES = 8192;
const MAX_COMMAND_BYTES = 2048;
const MAX_OUTPUT_CHARACTERS = 500;
const MAX_SUMMARY_BYTES = 200_000;

export type Quotes = Partial<
  Record<"prompt" | "reply" | "summary" | "command" | "output", string | undefined>
>;

const quote = async (text: string | undefined, bytes: number): Promise<string | undefined> =>
  text?.trim() ? maskAndCut(text, bytes) : undefined;

/** It is masked before it is cut, so that a secret at the cut is still recognised. */
async function endOf(output: string): Promise<string> {
  const text = (await mask(stripVTControlCharacters(output.slice(-20_000)))).trim();
  return text.length > MAX_OUTPUT_CHARACTERS
    ? `…${text.slice(-MAX_OUTPUT_CHARACTERS).replace(/^[\udc00-\udfff]/, "")}`
    : text;
}

/** For an edit, `paths` stand in for the command. */
export async function quotesOf(facts: HookEvent, paths: readonly string[] | undefined): Promise<Quotes> {
  return {
    prompt: await quote(facts.prompt, MAX_PROMPT_BYTES),
    reply: await quote(facts.reply, MAX_PROMPT_BYTES),
    summary: await quote(facts.summary, MAX_SUMMARY_BYTES),
    output: facts.call?.output?.trim() ? await endOf(facts.call.output) : undefined,
    command: await quote(paths?.join("\n") ?? facts.call?.command, MAX_COMMAND_BYTES),
  };
}
