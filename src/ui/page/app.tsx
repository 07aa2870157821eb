import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Overview } from "../../actions/browse/overview.js";
import { count, inertLine, some } from "../../text/words.js";
import type { Step } from "../calls.js";
import { ask, type Answer, type ResultOf } from "./api.js";
import { Gates, isWaiting } from "./gates.js";
import { useAnswer, useKeys, Version } from "./hooks.js";
import { Dialog, Notices } from "./parts.js";
import { Sessions } from "./sessions.js";
import { STEP_VERBS, StepDialog } from "./step.js";
import { toggleTheme } from "./theme.js";
import { Timeline } from "./timeline.js";

const POLL_MS = 1000;
const VIEWS = ["Timeline", "Sessions", "Gates"] as const;
const KEYS = [
  ["1 2 3", "Timeline, sessions, gates"],
  ["j k", "Next and previous in the list"],
  ["/", "Search"],
  ["c", "Compare this snapshot with another"],
  ["f", "Compare it with the files now"],
  ["n p", "Next and previous page of files"],
  ["r b", "Roll back to this snapshot, or to before it"],
  ["u U", "Undo, redo"],
  ["t", "Light or dark"],
] as const;

function Workspace({ overview, refresh }: { overview: Overview; refresh: () => void }): VNode {
  const [view, setView] = useState(VIEWS.find((name) => location.hash === `#${name}`) ?? "Timeline");
  const [step, setStep] = useState<Step>();
  const [done, setDone] = useState<ResultOf<"apply"> & { reverse: "undo" | "redo" }>();
  const [showsKeys, setShowsKeys] = useState(false);
  const gates = useAnswer("gates", {});
  const waiting = gates.result?.filter(isWaiting).length ?? 0;
  const project = inertLine(overview.root.split(/[/\\]/).at(-1)!);
  useEffect(() => {
    history.replaceState(null, "", `#${view}`);
    document.title = `${project} · git checkpoint`;
  }, [view]);
  useKeys({
    ...Object.fromEntries(VIEWS.map((name, at) => [at + 1, () => setView(name)])),
    u: () => setStep({ kind: "undo" }),
    U: () => setStep({ kind: "redo" }),
    t: toggleTheme,
    "?": () => setShowsKeys(true),
  });
  const finish = ({ result }: Answer<ResultOf<"apply">>): void => {
    setDone(result && { ...result, reverse: step?.kind === "undo" ? "redo" : "undo" });
    setStep(undefined);
    refresh();
  };
  return (
    <>
      <header class="top">
        <div class="project">
          <img src="/icon.svg" alt="" width="18" height="18" />
          <strong>{project}</strong>
          <span class="quiet">{inertLine(overview.branch ?? "detached HEAD")}</span>
        </div>
        <nav>
          {VIEWS.map((name) => (
            <button class="plain" aria-current={name === view} onClick={() => setView(name)}>
              {name}{" "}
              {name === "Gates" && waiting > 0 && (
                <span class="tag" data-phase="Pending">
                  {waiting}
                </span>
              )}
            </button>
          ))}
        </nav>
        <span class="spacer" />
        <button class="plain" onClick={() => setShowsKeys(true)}>
          Keys
        </button>
        <button class="plain" onClick={toggleTheme}>
          Theme
        </button>
        <button onClick={() => setStep({ kind: "undo" })}>Undo</button>
        <button onClick={() => setStep({ kind: "redo" })}>Redo</button>
      </header>
      <div class="panes">
        {view === "Timeline" && <Timeline others={overview.otherTimelines} onStep={setStep} />}
        {view === "Sessions" && <Sessions />}
        {view === "Gates" && <Gates answer={gates} onDecided={refresh} />}
      </div>
      {step && <StepDialog step={step} onClose={() => setStep(undefined)} onDone={finish} />}
      {done && (
        <div class="toast" role="status">
          <span>
            Changed {count(done.restored.length + done.removed.length, "file")}. Your previous state is{" "}
            <code>{done.safety}</code>.
            {done.unignored.length > 0 && ` No longer ignored: ${inertLine(some(done.unignored))}.`}
          </span>
          <button onClick={() => setStep({ kind: done.reverse })}>{STEP_VERBS[done.reverse]}</button>
          <button class="plain" onClick={() => setDone(undefined)}>
            Dismiss
          </button>
        </div>
      )}
      {showsKeys && (
        <Dialog title="Keys" onClose={() => setShowsKeys(false)}>
          <dl>
            {KEYS.map(([keys, meaning]) => (
              <>
                <dt>
                  {keys.split(" ").map((key) => (
                    <kbd>{key}</kbd>
                  ))}
                </dt>
                <dd>{meaning}</dd>
              </>
            ))}
          </dl>
          <footer>
            <button onClick={() => setShowsKeys(false)}>Close</button>
          </footer>
        </Dialog>
      )}
    </>
  );
}

/** Watches the repository while the tab is in view. */
export function App(): VNode {
  const [answer, setAnswer] = useState<Answer<Overview>>({});
  const [refreshes, setRefreshes] = useState(0);
  const refresh = (): void => setRefreshes((before) => before + 1);
  useEffect(() => {
    async function poll(): Promise<void> {
      if (!document.hidden) {
        const fresh = await ask("overview", {});
        setAnswer((known) => {
          const next = { result: known.result, ...fresh };
          return JSON.stringify(next) === JSON.stringify(known) ? known : next;
        });
      }
      setTimeout(() => void poll(), POLL_MS);
    }
    void poll();
    // Files that were edited in another window move no ref.
    addEventListener("focus", refresh);
  }, []);
  return (
    <Version.Provider value={`${answer.result?.version} ${refreshes}`}>
      <Notices answer={answer} />
      {answer.result && <Workspace overview={answer.result} refresh={refresh} />}
    </Version.Provider>
  );
}
