// The small pieces that every view uses.
import type { ComponentChildren, VNode } from "preact";
import { useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { messageOf } from "../../errors.js";
import { describeAge } from "../../text/time.js";
import { inert } from "../../text/words.js";
import type { Answer } from "./api.js";

interface Titled {
  title: string;
  children?: ComponentChildren;
}

/** Our own messages, in which backticks mark a command. */
export function Sentence({ text }: { text: string }): VNode {
  const parts = inert(text.replace(/^./, (first) => first.toUpperCase())).split("`");
  return <>{parts.map((part, at) => (at % 2 ? <code>{part}</code> : part))}</>;
}

export function Notices({ answer: { error, warnings, isStale } }: { answer: Answer<unknown> }): VNode {
  return (
    <>
      {isStale && <div class="loading" role="progressbar" aria-label="Loading" />}
      {error && (
        <p class="notice error" role="alert">
          <Sentence text={`${error.message}.`} /> <Sentence text={`${error.hint}.`} />
        </p>
      )}
      {warnings?.map((warning) => (
        <p class="notice">
          <Sentence text={warning} />
        </p>
      ))}
    </>
  );
}

/** The pane beside a list. It can take the focus, so that keys scroll it, and starts at the top for each subject. */
export function Details({ of, children }: { of: string | undefined; children: ComponentChildren }): VNode {
  const element = useRef<HTMLElement>(null);
  useLayoutEffect(() => void element.current!.scrollTo(0, 0), [of]);
  return (
    <main ref={element} tabIndex={0}>
      <Contained key={of}>{children}</Contained>
    </main>
  );
}

interface SearchProps {
  label: string;
  value: string | undefined;
  onChange: (value: string) => void;
}

export function SearchBox({ label, value = "", onChange }: SearchProps): VNode {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={value}
      onInput={(event) => onChange(event.currentTarget.value)}
      onKeyDown={(event) => event.key === "Escape" && onChange("")}
    />
  );
}

export function Empty({ title, hint }: { title: string; hint: string }): VNode {
  return (
    <div class="empty">
      <h2>{title}</h2>
      <p>
        <Sentence text={hint} />
      </p>
    </div>
  );
}

export function Age({ time }: { time: string }): VNode {
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {describeAge(time)}
    </time>
  );
}

export function Card({ title, aside, children }: Titled & { aside?: string }): VNode {
  return (
    <section class="card">
      <header>
        <span class="path">{title}</span>
        <span class="quiet">{aside}</span>
      </header>
      {children}
    </section>
  );
}

export function Dialog({ title, onClose, children }: Titled & { onClose: () => void }): VNode {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    element.current!.showModal();
    return () => void setTimeout(() => opener?.focus());
  }, []);
  return (
    <dialog ref={element} aria-label={title} onClose={onClose}>
      <h2>{title}</h2>
      {children}
    </dialog>
  );
}

/** If a view throws, a message takes its place, so that nothing of an earlier one stays on the screen. */
export function Contained({ children }: { children: ComponentChildren }): VNode {
  const [error] = useErrorBoundary() as [unknown, unknown];
  if (!error) return <>{children}</>;
  const problem = {
    code: "internal",
    message: `this cannot be shown: ${messageOf(error)}`,
    hint: "use the command line for it",
  };
  return <Notices answer={{ error: problem }} />;
}
