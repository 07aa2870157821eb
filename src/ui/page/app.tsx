import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Overview } from "../../actions/browse/overview.js";
import { inertLine } from "../../text/words.js";
import type { Step } from "../steps.js";
import { go, useAddress, VIEWS } from "./address.js";
import { ask, type Answer, type ResultOf } from "./api.js";
import { toggleSideBySide } from "./diff/layout.js";
import { Gates, isWaiting } from "./gates.js";
import { useAnswer, useKeys, Version } from "./hooks.js";
import { KeysDialog } from "./keys.js";
import { Contained, Notices } from "./parts.js";
import { ReviewView } from "./review/review.js";
import { Sessions } from "./sessions.js";
import { toggleTheme } from "./theme.js";
import { StepDialog } from "./timeline/step.js";
import { Timeline } from "./timeline/timeline.js";
import { Toast, type Done } from "./toast.js";

const POLL_MS = 1000;

function Workspace({ overview, refresh }: { overview: Overview; refresh: () => void }): VNode {
  const { view, in: reviewed } = useAddress();
  const folder = view === "Review" ? reviewed : undefined;
  const isUsed = { Review: true, Timeline: true, Sessions: overview.hasSessions, Gates: overview.hasGates };
  // Where no agent has worked, there is nothing to review.
  const hasAgents = overview.worktrees.some(({ conversations }) => conversations.length > 0);
  useLayoutEffect(() => void (!location.hash && !hasAgents && go({ view: "Timeline" }, "replace")), []);
  const [step, setStep] = useState<Step>();
  const [done, setDone] = useState<Done>();
  const [showsKeys, setShowsKeys] = useState(false);
  const gates = useAnswer("gates", {}, view === "Gates");
  const waiting = gates.result?.filter(isWaiting).length ?? 0;
  const project = inertLine(overview.root.split(/[/\\]/).at(-1)!);
  useEffect(() => void (document.title = `${project} · git checkpoint`), []);
  useKeys({
    ...Object.fromEntries(VIEWS.map((name, at) => [at + 1, () => go({ view: name })])),
    u: () => setStep({ kind: "undo", folder }),
    U: () => setStep({ kind: "redo", folder }),
    t: toggleTheme,
    w: toggleSideBySide,
    "?": () => setShowsKeys(true),
  });
  const finish = ({ result }: Answer<ResultOf<"apply">>): void => {
    setDone(
      result && { ...result, kind: step!.kind, folder: step && "folder" in step ? step.folder : undefined },
    );
    if (step?.kind === "pick" && !step.folder && view === "Review")
      go({ in: undefined, turns: undefined, versus: undefined, page: undefined });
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
          {VIEWS.filter((name) => isUsed[name] || name === view).map((name) => (
            <button class="plain" aria-current={name === view} onClick={() => go({ view: name })}>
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
        <button class="plain wide" onClick={() => setShowsKeys(true)}>
          Keys
        </button>
        <button class="plain" onClick={toggleTheme}>
          Theme
        </button>
        <button onClick={() => setStep({ kind: "undo", folder })}>Undo</button>
        <button onClick={() => setStep({ kind: "redo", folder })}>Redo</button>
      </header>
      <div class="panes">
        <Contained key={view}>
          {view === "Review" && (
            <ReviewView
              overview={overview}
              onStep={setStep}
              onDone={(result) => (setDone(result), refresh())}
            />
          )}
          {view === "Timeline" && <Timeline others={overview.otherTimelines} onStep={setStep} />}
          {view === "Sessions" && <Sessions />}
          {view === "Gates" && <Gates answer={gates} onDecided={refresh} />}
        </Contained>
      </div>
      {step && <StepDialog step={step} onClose={() => setStep(undefined)} onDone={finish} />}
      {done && <Toast key={done.safety} done={done} onStep={setStep} onClose={() => setDone(undefined)} />}
      {showsKeys && <KeysDialog view={view} onClose={() => setShowsKeys(false)} />}
    </>
  );
}

/** Watches the repository while the tab is in view. */
export function App(): VNode {
  const [answer, setAnswer] = useState<Answer<Overview>>({ isStale: true });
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
