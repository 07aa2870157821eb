import { init } from "../../../actions/setup/init.js";
import { HOST_CHOICES } from "../../../hosts/index.js";
import { cacheBytecode } from "../../bytecode.js";
import { command } from "../../command.js";
import { CHANGES_JSON, describeChanges, describeTodo } from "../../reports/setup-report.js";

const NEXT = [
  "Start your agent, and work as usual.",
  "After a turn, `git checkpoint ui` reviews it, `git checkpoint commit` commits it, and `git checkpoint undo` takes it back.",
];

export default command({
  summary: "Install the hooks that take snapshots by themselves",
  description:
    "Installs git hooks, and the hooks, skills and MCP server of each agent that the project uses. With `--global` they go into your own settings, for the agents on this machine, and cover every repository. Existing hooks and settings are kept, and it is safe to repeat. `git config checkpoint.enabled false` silences every hook.",
  examples: ["--global", "--dry-run", "--agent claude --agent codex"],
  json: `dryRun, agents[], globalAgents[], snapshot, ${CHANGES_JSON}, notes[], storage, approvals[]`,
  fields: init.fields,
  async run(input, { terminal }) {
    const result = await init(input);
    const { agents, changes, dryRun, globalAgents, storage, approvals, snapshot, todo } = result;
    if (!dryRun) cacheBytecode();
    const subject = input.global
      ? `${agents.join(", ") || "git"} in every repository`
      : ["git", ...agents].join(", ");
    const noAgent = `No agent was found ${input.global ? "on this machine" : "in this project"}, so no agent's work is saved yet. Name yours with --agent ${HOST_CHOICES}`;
    const summary =
      changes.length > 0
        ? `${dryRun ? "Would set" : "Set"} up ${subject}. To reverse this: git checkpoint uninstall${input.global ? " --global" : ""}`
        : input.global && agents.length === 0
          ? "Nothing was set up"
          : `Nothing to change for ${subject}`;
    const text = [
      ...describeChanges(changes, dryRun, terminal),
      ...(changes.length > 0 ? [""] : []),
      ...(snapshot ? [`Saved your uncommitted and ignored files as snapshot ${snapshot}`] : []),
      summary,
      ...(changes.length > 0 ? [storage] : []),
      ...describeTodo(todo, terminal),
      ...(agents.length + globalAgents.length === 0
        ? ["", terminal.paint("yellow", noAgent)]
        : dryRun
          ? []
          : ["", "Next:", ...[...(changes.length > 0 ? approvals : []), ...NEXT].map((step) => `  ${step}`)]),
    ];
    return { json: result, text };
  },
});
