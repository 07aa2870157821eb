// V8 doubles its space for new objects whenever a program is busy, and dead buffers wait until that space is full.
// That adds 35 MB to the MCP server and 70 MB to a large save, and makes each start of git slower.

const USUAL_GROWTH = 2;
const SHORT_COMMAND_MS = 100;

function setGrowth(factor: number): void {
  process.getBuiltinModule("node:v8").setFlagsFromString(`--semi-space-growth-factor=${factor}`);
}

/** Not at once, because V8 refuses stored bytecode while one of its flags is changed. */
export function keepHeapSmall(): void {
  setTimeout(setGrowth, SHORT_COMMAND_MS, 1).unref();
}

/**
 * For a server. V8 lets the heap grow to several times what is in use before it collects, which is 30 MB of garbage. And
 * the threads that optimise code keep the memory that they have once needed, which with inlining is 15 MB more. The last flag
 * has V8 give freed pages back, which is another 10 MB.
 */
export function stayLean(): void {
  for (const flag of ["--heap-growing-percent=20", "--no-turbo-inlining", "--optimize-for-size"])
    process.getBuiltinModule("node:v8").setFlagsFromString(flag);
}

export const restoreHeapFlags = (): void => setGrowth(USUAL_GROWTH);
