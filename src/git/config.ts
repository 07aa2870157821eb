import { CheckpointError } from "../errors.js";

const SIZE_UNITS: Record<string, number> = { "": 1, k: 2 ** 10, m: 2 ** 20, g: 2 ** 30 };

export function isKnownSetting(key: string): boolean {
  return /^(checkpoint\.|core\.(?!sshcommand|askpass)|filter\.|user\.(name|email)\b|hook\.|alias\.checkpoint\b)/i.test(
    key,
  );
}

/** Git's configuration, read once. Sections and names are case-insensitive, as in git. */
export class Config {
  private readonly values = new Map<string, string[]>();

  /** Takes records of `git config -z --list`. */
  constructor(settings: readonly string[]) {
    for (const record of settings) {
      const split = record.indexOf("\n");
      const [key, value] =
        split === -1 ? [record, "true"] : [record.slice(0, split), record.slice(split + 1)];
      this.values.set(key, [...(this.values.get(key) ?? []), value]);
    }
  }

  all(key: string): string[] {
    if (!isKnownSetting(key)) throw new Error(`${key} is not among the settings that are read`);
    return this.values.get(key.replace(/^[^.]+|[^.]+$/g, (part) => part.toLowerCase())) ?? [];
  }

  get(key: string): string | undefined {
    return this.all(key).at(-1);
  }

  flag(key: string, fallback: boolean): boolean {
    const value = this.get(key);
    return value === undefined ? fallback : !/^(false|no|off|0|)$/i.test(value.trim());
  }

  /** A count or a size, with git's `k`, `m` and `g` suffixes. Zero means no limit. */
  limit(key: string, fallback: number): number {
    const value = this.get(key);
    if (value === undefined) return fallback;
    const match = /^(\d+(?:\.\d+)?)\s*([kmg]?)(?:i?b)?$/i.exec(value.trim());
    if (!match) throw badSetting(key, value, /size$/i.test(key) ? "50m" : "50k");
    return Number(match[1]) * SIZE_UNITS[match[2]!.toLowerCase()]! || Infinity;
  }

  /** The middle parts of keys such as `filter.<name>.clean`. */
  subsections(section: string): string[] {
    const keys = [...this.values.keys()].filter((key) => key.startsWith(`${section}.`));
    const names = keys.map((key) => key.slice(section.length + 1, Math.max(key.lastIndexOf("."), 0)));
    return [...new Set(names)].filter(Boolean);
  }
}

export function badSetting(key: string, value: string, example: string): CheckpointError {
  return new CheckpointError(
    "bad-setting",
    `${key} is set to "${value}", which is not valid`,
    `set it again, for example with \`git config ${key} ${example}\``,
  );
}
