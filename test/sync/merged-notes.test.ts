// What a merge keeps of each side, and what it reports.
import { expect, test } from "vitest";
import { FOLDER, join, makeTeam } from "./team.js";

test("text in the table of contents, and lists and comments in the front matter, survive a pull", () => {
  const { ann, bob } = makeTeam();
  ann.json("save", "--did", "Began", "--stage", "plan");
  ann.json("push");
  join(bob);
  const keys = (name) => `# A comment by ${name}\n${name}_tags:\n  - one # first\n  - two\n`;
  for (const [name, repo] of Object.entries({ ann, bob })) {
    repo.json("save", "--did", `Work of ${name}`);
    for (const file of [`${FOLDER}/CONTEXT.md`, `${FOLDER}/HISTORY.md`]) {
      const text = repo.read(file).replace("Contents\n\n", `$&Read this first, says ${name}.\n\n`);
      repo.write({ [file]: text.replace(/^---\n/, `$&${keys(name)}`) });
    }
  }
  ann.json("push");
  expect(bob.json("pull").conflicts).toEqual([]);
  const [context, history] = [bob.read(`${FOLDER}/CONTEXT.md`), bob.read(`${FOLDER}/HISTORY.md`)];
  for (const name of ["ann", "bob"]) {
    expect(context).toContain(keys(name));
    for (const text of [context, history]) expect(text).toContain(`Read this first, says ${name}.`);
  }
  expect(history.match(/(?<=^- \[).*(?=\]\()/gm)).toEqual(history.match(/(?<=^## )\d.*/gm));
});

test("status names a verdict that two reviews gave at once, until the next review", () => {
  const { ann, bob } = makeTeam();
  const review = (repo, goalCompletion) =>
    repo
      .write({ "../review.json": JSON.stringify({ goalCompletion }) })
      .json("review", "--from", "../review.json");
  ann.json("push");
  review(join(bob), "Completed");
  review(ann, "Unclear");
  ann.json("push");
  bob.json("pull");
  expect(bob.json("status").conflicts).toEqual(["Goal Completion in REVIEW.md"]);
  review(bob, "Completed");
  expect(bob.json("status").conflicts).toEqual([]);
});

test("nested items that two people finished stay finished, under one parent", () => {
  const { ann, bob } = makeTeam();
  ann.json("save", "--todo", "Redis\n- [ ] Client\n- [ ] Retry\n- [ ] Tests");
  ann.json("push");
  join(bob).json("save", "--done", "Client");
  ann.json("save", "--done", "Retry");
  ann.json("push");
  bob.json("pull");
  expect(bob.json("status").todo).toBe("- [ ] Redis\n  - [ ] Tests");
});
