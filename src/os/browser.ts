import { windowsProgram, type Environment } from "./platform.js";
import { startProgram } from "./start-program.js";

const OPENERS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ["open"],
  win32: [windowsProgram("rundll32.exe"), "url.dll,FileProtocolHandler"],
};

/** Starts the user's browser, and does not wait for it. */
export function openBrowser(url: string, env: Environment, onFailure: () => void): void {
  const [program = "xdg-open", ...args] = env.BROWSER ? [env.BROWSER] : (OPENERS[process.platform] ?? []);
  startProgram(program, [...args, url], { env, stdio: "ignore", detached: true })
    .on("error", onFailure)
    .on("exit", (status) => status && onFailure())
    .unref();
}
