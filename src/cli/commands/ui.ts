import { once } from "node:events";
import { amount, flag } from "../../actions/fields.js";
import { explain, usageError } from "../../errors.js";
import { openBrowser } from "../../os/browser.js";
import { onStrayError } from "../../stray-errors.js";
import { command } from "../command.js";
import { untilSignalled } from "../signalled.js";

export default command({
  summary: "Browse snapshots, sessions and gates in a local page",
  description: "It listens on 127.0.0.1 only, and the printed link is the key to it. Ctrl-C stops it.",
  json: "url",
  fields: {
    port: amount("Listen on this port; default: any free one"),
    open: flag("Start a browser", { flag: "no-open", whenOff: "Print the link, and start no browser" }),
  },
  async run({ port = 0, open = true, ...options }, { terminal, isJson }) {
    if (port > 65_535) throw usageError(`${port} is not a port`, "give a number up to 65535");
    const server = await (await import("../../ui/server.js")).serve(port, options);
    onStrayError((error) => terminal.report("warning", explain(error).message));
    const stopped = once(untilSignalled(), "abort");
    terminal.print(`${isJson ? JSON.stringify({ url: server.url }) : server.url}\n`);
    terminal.report("hint", "the link is for you alone, and works until you press Ctrl-C");
    if (open) {
      openBrowser(server.ticketUrl, terminal.env, () =>
        terminal.report("hint", "no browser could be started; open the link yourself"),
      );
    }
    await stopped;
    await server.close();
    return 0;
  },
});
