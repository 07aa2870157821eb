import { execFileSync } from "node:child_process";
import {
  chmodSync,
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { build, type Plugin, type RolldownOutput } from "rolldown";
import manifest from "../package.json" with { type: "json" };
import { builtFolder, writeBytecode } from "../src/cli/bytecode.js";
import { manPage } from "./reference.js";

const isDependency = (id: string): boolean =>
  Object.keys(manifest.dependencies).some((name) => id === name || id.startsWith(`${name}/`));

/** gray-matter only has to find front matter. Its engines would bring `eval` and a second YAML parser. */
const withoutEngines: Plugin = {
  name: "without-gray-matter-engines",
  load: (id) => (/gray-matter.lib.engines\.js$/.test(id) ? "module.exports = {};" : null),
};

/**
 * What a save and a hook load, each with all that it imports. Left to the bundler, that is some thirty small
 * chunks, and each costs two reads and a checksum.
 */
const HOT_CHUNKS = [
  { name: "core", test: /src.cli.(run|commands.save)\.ts$/, priority: 1 },
  { name: "events", test: /src.cli.commands.hook\.ts$/ },
];

/** CommonJS, because Node starts it faster than an ES module. Each command is a chunk of its own. */
async function bundleCli(): Promise<RolldownOutput> {
  const output = {
    dir: "dist/cli",
    format: "cjs",
    entryFileNames: "[name].cjs",
    chunkFileNames: "[name]-[hash].cjs",
    dynamicImportInCjs: false,
    comments: false,
    minify: { mangle: { keepNames: true } },
  } as const;
  // A Node that is too old has to get far enough to say so.
  await build({
    input: { "git-checkpoint": "src/cli/launcher.ts" },
    platform: "node",
    transform: { target: "node12" },
    output,
  });
  chmodSync("dist/cli/git-checkpoint.cjs", 0o755);
  const bundle = await build({
    input: { main: "src/cli/main.ts" },
    plugins: [withoutEngines],
    // It has a native part, which cannot be bundled.
    external: ["@parcel/watcher"],
    // The CommonJS build of jsonc-parser hides its imports from a bundler.
    resolve: { mainFields: ["module", "main"] },
    platform: "node",
    output: { ...output, codeSplitting: { groups: HOT_CHUNKS } },
  });
  // For the tests and the benchmark. It is left out of the package.
  const bytecode = builtFolder(output.dir);
  mkdirSync(bytecode, { recursive: true });
  writeBytecode(output.dir, bytecode);
  return bundle;
}

/** It imports the packages in `dependencies`, and holds what it uses of any other. */
async function bundleLibrary(): Promise<RolldownOutput> {
  const bundle = await build({
    input: { index: "src/index.ts", reader: "src/reader/index.ts" },
    platform: "node",
    external: isDependency,

    output: { dir: "dist/lib", format: "esm" },
  });
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.types.json"], {
    stdio: "inherit",
  });
  return bundle;
}

/** The page of `git checkpoint ui`, with all that it needs. */
async function bundlePage(): Promise<RolldownOutput> {
  const bundle = await build({
    input: { page: "src/ui/page/main.tsx" },
    platform: "browser",
    tsconfig: "src/ui/page/tsconfig.json",
    output: { dir: "dist/ui", format: "esm", comments: false, minify: true },
  });
  for (const name of ["index.html", "page.css", "icon.svg"])
    copyFileSync(join("src/ui/page", name), join("dist/ui", name));
  return bundle;
}

/** The licences of the packages whose code is now inside ours. */
function notices(bundles: readonly RolldownOutput[]): string {
  const modules = bundles.flatMap(({ output }) =>
    output.flatMap((chunk) => (chunk.type === "chunk" ? chunk.moduleIds : [])),
  );
  const folders = new Set(
    modules.flatMap(
      (id) => /^[^\0].*node_modules\/(@[^/]+\/)?[^/]+/.exec(id.replaceAll("\\", "/"))?.[0] ?? [],
    ),
  );
  const notice = (folder: string): string => {
    const { name, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8")) as {
      name: string;
      license: string;
    };
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    return `== ${name} (${license})\n\n${file ? readFileSync(join(folder, file), "utf8").trim() : ""}\n`;
  };
  return [...folders].sort().map(notice).join("\n");
}

rmSync("dist", { recursive: true, force: true });
const cli = await bundleCli();
const page = await bundlePage();
const library = await bundleLibrary();
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", notices([cli, page, library]));
mkdirSync("dist/man");
writeFileSync("dist/man/git-checkpoint.1", manPage(manifest.version));
