import { keepHeapSmall } from "./heap.js";
import { run } from "./run.js";

keepHeapSmall();

// If the event loop runs dry before the command has finished, that is no success.
process.exitCode = 1;
void run(process.argv.slice(2), process.env).then((code) => process.exit(code));
