import { explain } from "../../errors.js";
import { projectFolderIn } from "../../hosts/index.js";
import { onStrayError } from "../../stray-errors.js";
import { command } from "../command.js";
import { stayLean } from "../heap.js";

export default command({
  summary: "Serve the commands as MCP tools, over stdio",
  description: "This is how an agent saves when its sandbox makes .git read-only.",
  fields: {},
  async run({ cwd, env }, { terminal, hasFolder }) {
    const { serve } = await import("../../mcp/server.js");
    stayLean();
    onStrayError((error) => terminal.report("warning", explain(error).message));
    await serve({ cwd: hasFolder ? cwd : (projectFolderIn(terminal.env) ?? cwd), env });
    return 0;
  },
});
