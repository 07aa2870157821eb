// Loaded into the program under test by `Sandbox.withFastClock`, so that its time limits pass ten times as fast.
const SPEED = 10;
const [now, startTimeout] = [Date.now, setTimeout];
const start = now();

Date.now = () => start + (now() - start) * SPEED;
globalThis.setTimeout = (callback, ms = 0, ...args) => startTimeout(callback, ms / SPEED, ...args);
