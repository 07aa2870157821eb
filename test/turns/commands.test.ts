// What a command line can write, from its text alone.
import fc from "fast-check";
import { expect, test } from "vitest";
import { LONG } from "../faults/runs.js";
import { effectsOf } from "../support/internals.js";
import { makeRepo } from "../support/sandbox.js";

const effects = (line) => effectsOf(line, "/p", "/home");

test.each([
  "ls -la && git status --short; git diff main...HEAD -- src | head -50",
  "cd src && grep -rn 'a > b' . 2>/dev/null | wc -l",
  "git -C ../other log --oneline -5 2>&1",
  "sed -n '10,20p' a; sed 's/a/b/g' a",
  "awk -F: 'NR > 2 { print $1 }' a",
  "find . -name '*.ts' -exec grep -l x {} + | sort | uniq -c",
  'for f in src/*.ts; do echo "$f: $(wc -l < "$f")"; done',
  "git ls-files | xargs -n1 wc -l",
  "git branch -a --contains HEAD && git stash list",
  "GIT_PAGER=cat LC_ALL=C timeout 5 git log",
  "bash -c 'cat a'",
])("`%s` only reads", (line) => expect(effects(line).canWrite).toBe(false));

test.each([
  "npm test",
  "./ls",
  "cat a > b",
  "ls > 2",
  "echo $(touch a)",
  "cat <<E\n$(touch a)\nE",
  "diff <(touch a) b",
  "sed -ni p a",
  "sed -n 'w b' a",
  "sed 's/a/b/w c' a",
  "sed --in p a",
  "awk '{ print > \"b\" }' a",
  "find . -delete",
  "find . -exec rm {} +",
  "sort -ro b a",
  "sort *",
  "sort $flags a",
  "uniq a b",
  "git diff --out=b",
  "git -c core.pager=./x log",
  "git branch new",
  "git stash",
  "git config a.b c",
  "GIT_EXTERNAL_DIFF=./x git diff",
  "PATH=. ls",
  "ls() { rm a; }; ls",
  "ls | xargs rm",
  "ls | xargs sort",
  "$cmd a",
  "echo 'unclosed",
  "Get-ChildItem | % { $_ }",
])("`%s` can write", (line) => expect(effects(line).canWrite).toBe(true));

test.each([
  ["echo a > x 2>> y", ["/p/x", "/p/y"]],
  ["cd sub && rm -f a ../b; touch ~/c", ["/p/sub/a", "/p/b", "/home/c"]],
  ["(cd sub; rm a); rm b", ["/p/sub/a", "/p/b"]],
  ['cd "$dir" && rm a /p/b "$file"', ["/p/b"]],
  ["git -C sub checkout HEAD~ -- a", ["/p/sub/HEAD~", "/p/sub/a"]],
  ["rm src/{a,b}.ts", ["/p/src/a.ts", "/p/src/b.ts"]],
  ["cp a b", ["/p/b", "/p/b/a (all)"]],
  ["mv -t dir a", ["/p/a", "/p/dir", "/p/dir/a (all)"]],
  ["sed -i '' -e s/a/b/ src/*.ts", ["/p/src/*.ts (all)"]],
  ["perl -pi -e 's/a/b/' a", ["/p/a (all)"]],
  ["touch -r model a", ["/p/a"]],
  ["sudo env A=1 tee -a a", ["/p/a"]],
  ["npx prettier --write a", ["/p/a"]],
  ["npx eslint a", []],
  ["go get example.com/x", ["/p/go.mod", "/p/go.sum", "/go.sum"]],
  ["npm test -- a", []],
])("`%s` names %j", (line, names) => {
  const found = effects(line).names.map(({ path, changesAll }) => path + (changesAll ? " (all)" : ""));
  expect([...new Set(found)]).toEqual(names);
});

test.each([
  ["mise run fmt", "formats", true],
  ["npm run lint:fix && npm test", "formats", true],
  ["uv run ruff check --fix", "formats", true],
  ["go test ./format", "formats", false],
  ["npm run test -- fixtures", "formats", false],
  ["npm run dev &", "isBackground", true],
  ["make a & make b & wait", "isBackground", false],
  ["git clean -fdx", "cleans", true],
  ["git commit -m 'clean up'", "cleans", false],
])("for `%s`, %s is %s", (line, trait, expected) => expect(Boolean(effects(line)[trait])).toBe(expected));

/** For each program: words that it takes when it reads, mixed with every way in which it can be made to write. */
const WORDS = {
  sed: [
    "-n",
    "p",
    "1,2p",
    "s/1/2/g",
    "a",
    "b",
    "-i",
    "-ni",
    "--in",
    "-e",
    "w out",
    "s/1/2/w out",
    "1e touch out",
    "-s",
    "p;w out",
    "s/[/]/w out/",
  ],
  awk: [
    "{print $1}",
    "NR>1",
    "a",
    "-F:",
    '{print > "out"}',
    '{print | "tee out"}',
    '{system("touch out")}',
    "-f",
    "script",
    "-v",
    "x=1",
  ],
  find: [".", "-name", "a", "-delete", "-fprint", "out", "-exec", "cat", "rm", "{}", ";", "+", "-fls"],
  sort: ["-r", "-u", "a", "b", "-o", "-ro", "--out=out", "-oout", "out"],
  uniq: ["-c", "a", "b", "out", "-", "--"],
  git: [
    "diff",
    "log",
    "show",
    "status",
    "stash",
    "list",
    "branch",
    "tag",
    "config",
    "new",
    "-l",
    "-a",
    "-d",
    "--output=out",
    "--out",
    "a",
    "-C",
    ".",
    "reflog",
    "expire",
    "--all",
    "checkout",
  ],
  xargs: ["-n1", "cat", "rm", "sort", "-I", "x", "uniq"],
  timeout: ["5", "cat", "a", "rm", "-s", "KILL"],
  printf: ["%s", "-v", "PATH", "a"],
  cat: ["a", "b", "-n"],
  echo: ["a", "-oout", "out"],
};
const BARE = ["*", "?", "-*", "{a,-oout}", "$opt", '"$opt"', "$(touch out)", "`rm a`", "<(rm b)", "~"];
const REDIRECTS = [
  "",
  "",
  "",
  "",
  " 2>&1",
  " >/dev/null",
  " < a",
  " > out",
  " 2> out",
  " >&out",
  " &>> b",
  " <> out",
  " > 1",
];

const part = fc.constantFrom(...Object.keys(WORDS)).chain((program) => {
  const word = fc.oneof(
    { weight: 9, arbitrary: fc.constantFrom(...WORDS[program].map((text) => `'${text}'`)) },
    { weight: 1, arbitrary: fc.constantFrom(...BARE) },
  );
  return fc
    .tuple(fc.array(word, { minLength: 1, maxLength: 4 }), fc.constantFrom(...REDIRECTS))
    .map(([words, redirect]) => `${program} ${words.join(" ")}${redirect}`);
});
const LINES = fc.oneof(
  { weight: 4, arbitrary: part },
  fc.tuple(part, fc.constantFrom(" | ", " && ", "; "), part).map((pieces) => pieces.join("")),
  part.map((inner) => `echo "$(${inner})"`),
);

test("whatever is called a reader changes no file and no ref, when bash runs it", () => {
  const repo = makeRepo({ a: "1\n2\n2\n", b: "-oout\n", "-oout": "", script: '{print > "out"}\n' }).write({
    a: "3\n1\n",
  });
  const numRuns = Number(process.env.TEST_RUNS ?? (LONG ? 100_000 : 2500));
  const lines = [...new Set(fc.sample(LINES, { seed: Number(process.env.TEST_SEED ?? 23), numRuns }))];
  const readers = lines.filter((line) => !effectsOf(line, repo.dir, repo.env.HOME).canWrite);
  expect(readers.length).toBeGreaterThan(lines.length / 10);
  expect(readers.length).toBeLessThan(lines.length / 2);

  const state = "find . -type f ! -path './.git/index' -printf '%p %C@\\n'";
  const script = `opt=-oout; before=$(${state})
    while IFS= read -r line; do
      (eval "$line") </dev/null >/dev/null 2>&1
      [ "$(${state})" = "$before" ] || { echo "$line"; exit; }
    done`;
  const { stdout, stderr } = repo.exec("bash", ["-c", script], {
    input: [...readers, "sort -o b a", ""].join("\n"),
  });
  // The last line shows that a write would be noticed.
  expect(stdout + stderr).toBe("sort -o b a\n");
});
