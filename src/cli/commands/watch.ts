import { without } from "../../actions/fields.js";
import { watch, type WatchedSnapshot } from "../../actions/watch.js";
import { scheduleUpkeep } from "../../hooks/upkeep-schedule.js";
import { count, inertLine } from "../../text/words.js";
import { command } from "../command.js";
import { untilSignalled } from "../signalled.js";

export default command({
  summary: "Snapshot whenever the files have changed and settled",
  description: "For agents without hooks. It runs until Ctrl-C, and then takes a last snapshot.",
  json: "one line for each snapshot, with id, commit, time, changed, scan, milliseconds",
  fields: without(watch.fields, "signal"),
  async run(input, { terminal, isJson }) {
    const signal = untilSignalled();
    const onSnapshot = (snapshot: WatchedSnapshot): void => {
      const clock = terminal.paint("dim", new Date(snapshot.time).toTimeString().slice(0, 8));
      const line = `${clock} Saved snapshot ${terminal.paint("yellow", snapshot.id)} (${count(snapshot.changed, "file")})`;
      if (isJson) terminal.print(`${JSON.stringify(snapshot)}\n`);
      else if (!terminal.quiet) terminal.print(`${line}\n`);
      void scheduleUpkeep(input);
    };
    const onReady = (root: string): void =>
      terminal.relay(Buffer.from(`Watching ${inertLine(root)}; Ctrl-C stops\n`));
    await watch({ ...input, signal, onSnapshot, onReady });
    return 0;
  },
});
