// What Windows and macOS make of a file's name. These rules are pure, so they can be tested on any system.

const DEVICE = /^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\.|$)/i;

/** Whether Windows would refuse this name, or take it for a device, a stream, a path or another name. */
export const isReservedOnWindows = (name: string): boolean =>
  /[\0-\x1f\\<>:"|?*]|[. ]$/.test(name) || DEVICE.test(name);

/** macOS leaves these ranges as they are, unlike Unicode's own normal forms. */
const COMPOSABLE = /[^\u2000-\u2fff\uf900-\ufaff\u{2f800}-\u{2faff}]+/gu;

/** A path as git spells it under `core.precomposeUnicode`. */
export const precompose = (path: string): string => path.replace(COMPOSABLE, (run) => run.normalize("NFC"));

/** Equal for names or paths that differ only by letter case or Unicode form, which macOS or Windows keep in one file. */
export const spellingKey = (name: string): string =>
  name.normalize("NFD").toLowerCase().toUpperCase().normalize("NFC");

/** Another spelling of `name` among these. */
export function otherSpelling(name: string, names: Iterable<string>): string | undefined {
  const key = spellingKey(name);
  return [...names].find((other) => other !== name && spellingKey(other) === key);
}
