import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

// Imports run downward only. Folders on one level do not import each other.
const LAYERS = [
  ["cli"],
  ["mcp", "ui", "reader"],
  ["actions"],
  ["hooks"],
  ["setup"],
  ["sync"],
  ["gates"],
  ["handoff"],
  ["sessions"],
  ["backup"],
  ["turns"],
  ["snapshots"],
  ["hosts"],
  ["secrets"],
  ["git"],
  ["os"],
  ["text"],
];

const layerRules = LAYERS.flatMap((level, depth) =>
  level.map((folder) => {
    const forbidden = LAYERS.slice(0, depth + 1)
      .flat()
      .filter((other) => other !== folder);
    const source = `/^(\\.\\.\\u002F)+((${forbidden.join("|")})\\u002F|index\\.js$)/`;
    const selector = `:matches(ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration)[source.value=${source}]`;
    return {
      files: [`src/${folder}/**`],
      rules: {
        "no-restricted-syntax": [
          "error",
          { selector, message: `${folder}/ may only import from the layers below it.` },
        ],
      },
    };
  }),
);

// Only os/ may ask which system this is, or use what differs between systems.
const message = "Only os/ knows the platform. Use or add a function there.";
const PLATFORM_PROPERTIES = ["platform", "arch", "getuid", "geteuid", "getgid", "getegid", "kill"];
const PLATFORM_VARIABLES = ["HOME", "USERPROFILE", "LOCALAPPDATA", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"];
const platformRules = {
  files: ["src/**"],
  ignores: ["src/os/**"],
  rules: {
    "no-restricted-properties": [
      "error",
      ...PLATFORM_PROPERTIES.map((property) => ({ object: "process", property, message })),
      ...PLATFORM_VARIABLES.map((property) => ({ property, message })),
    ],
    "no-restricted-imports": [
      "error",
      ...["node:", ""].flatMap((prefix) => [
        { name: `${prefix}os`, message },
        { name: `${prefix}path`, importNames: ["default", "sep", "delimiter", "win32"], message },
        { name: `${prefix}process`, importNames: PLATFORM_PROPERTIES, message },
      ]),
    ],
  },
};

export default defineConfig(
  { ignores: ["dist/"] },
  js.configs.recommended,
  typescript.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: "error", "no-control-regex": "off" } },
  {
    files: ["{src,bench,scripts}/**/*.{ts,tsx}"],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/consistent-type-imports": [
        "error",
        { disallowTypeAnnotations: false, fixStyle: "inline-type-imports" },
      ],
      "@typescript-eslint/no-import-type-side-effects": "error",
      "@typescript-eslint/no-floating-promises": "error",
      "@typescript-eslint/no-misused-promises": "error",
      "@typescript-eslint/await-thenable": "error",
    },
  },
  { files: ["src/**"], ignores: ["src/cli/**"], rules: { "no-console": "error" } },
  layerRules,
  platformRules,
);
