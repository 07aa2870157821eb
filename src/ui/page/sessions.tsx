import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { SessionEntry } from "../../actions/notes/list.js";
import type { NotesSave } from "../../sessions/saves.js";
import { firstLine, inert, inertLine } from "../../text/words.js";
import { go, useAddress } from "./address.js";
import { FileDiff } from "./diff/file.js";
import { useAnswer, useListKeys } from "./hooks.js";
import { Markdown } from "./markdown.js";
import { Age, Card, Details, Empty, Notices } from "./parts.js";

interface Branch {
  session: SessionEntry;
  handoffs: Branch[];
}

/** Each session below the one that it was handed off from. Sources that form a ring still appear, once. */
function treeOf(sessions: readonly SessionEntry[]): Branch[] {
  const left = new Set(sessions);
  const grow = (session: SessionEntry): Branch[] =>
    left.delete(session)
      ? [{ session, handoffs: sessions.filter(({ source }) => source === session.id).flatMap(grow) }]
      : [];
  const roots = sessions.filter(({ source }) => !sessions.some(({ id }) => id === source));
  return [...roots.reverse(), ...sessions].flatMap(grow);
}

const idsOf = (tree: Branch[]): string[] =>
  tree.flatMap(({ session, handoffs }) => [session.id, ...idsOf(handoffs)]);

function Change({ session, commit }: { session: string; commit: string }): VNode {
  const answer = useAnswer("notesChange", { session, commit });
  return (
    <>
      <Notices answer={answer} />
      {answer.result?.map((file) => (
        <FileDiff key={file.path} file={file} />
      ))}
      {answer.result?.length === 0 && <p class="blank">No note changed.</p>}
    </>
  );
}

function Save({ session, save }: { session: string; save: NotesSave }): VNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class="event" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        {inertLine(firstLine(save.message) || save.kind)}{" "}
        <span class="quiet">
          {inertLine(save.by)}, <Age time={save.time} />
        </span>
      </summary>
      {isOpen && <Change session={session} commit={save.commit} />}
    </details>
  );
}

function Document({ session, path }: { session: string; path: string }): VNode {
  const answer = useAnswer("document", { session, path });
  const content = answer.result;
  if (!content) return <Notices answer={answer} />;
  return (
    <Card title={inertLine(path)}>
      {"omitted" in content ? (
        <p class="blank">This file is {content.omitted}.</p>
      ) : /\.(md|markdown)$/i.test(path) ? (
        <Markdown text={content.text} />
      ) : (
        <pre>{inert(content.text.replaceAll("\r\n", "\n"))}</pre>
      )}
    </Card>
  );
}

function Notes({ session }: { session: SessionEntry }): VNode {
  const answer = useAnswer("notes", { session: session.id });
  const { tab, document: opened } = useAddress();
  const showsHistory = tab === "history";
  const { notes, history, documents = [] } = answer.result ?? {};
  return (
    <>
      <div class="tabs">
        <button aria-pressed={!showsHistory} onClick={() => go({ tab: undefined, document: undefined })}>
          Notes
        </button>
        <button aria-pressed={showsHistory} onClick={() => go({ tab: "history" })}>
          History
        </button>
      </div>
      <h1>{inertLine(session.id)}</h1>
      <p class="facts">
        <span>{session.present ? inertLine(session.folder) : "read from its ref"}</span>
        {session.closed && <span class="tag">closed</span>}
        {session.source && <span>handed off from {inertLine(session.source)}</span>}
        {session.savedAt && (
          <span>
            saved <Age time={session.savedAt} />
          </span>
        )}
      </p>
      <Notices answer={answer} />
      {!showsHistory && documents.length > 0 && (
        <nav class="documents" aria-label="Documents">
          {documents.map((path) => (
            <button
              key={path}
              class="path"
              aria-pressed={path === opened}
              onClick={() => go({ document: path === opened ? undefined : path })}
            >
              {inertLine(path)}
            </button>
          ))}
        </nav>
      )}
      {!showsHistory && opened && <Document key={opened} session={session.id} path={opened} />}
      {showsHistory
        ? history?.map((save) => <Save key={save.commit} session={session.id} save={save} />)
        : notes?.map(({ path, text }) => (
            <Card key={path} title={inertLine(path.split("/").at(-1)!)}>
              <Markdown text={text} />
            </Card>
          ))}
      {(showsHistory ? history : notes)?.length === 0 && (
        <Empty
          title="Nothing saved yet"
          hint="Write notes with `git checkpoint save`; `-h` lists the ways."
        />
      )}
    </>
  );
}

export function Sessions(): VNode {
  const answer = useAnswer("sessions", {});
  const sessions = answer.result ?? [];
  const tree = treeOf(sessions);
  const { notes: picked } = useAddress();
  const pick = (id: string, how?: "replace"): void => go({ notes: id, document: undefined }, how);
  const usual =
    sessions.find(({ current }) => current) ??
    tree.find(({ session }) => !session.closed)?.session ??
    tree[0]?.session;
  const selected = picked === undefined ? usual : sessions.find(({ id }) => id === picked);
  useEffect(() => void (picked === undefined && usual && pick(usual.id, "replace")), [picked, usual?.id]);
  useListKeys(idsOf(tree), selected?.id, (id) => pick(id, "replace"));
  const branch = ({ session, handoffs }: Branch): VNode => (
    <li key={session.id}>
      <button
        class="row"
        aria-current={session === selected}
        onClick={() => pick(session.id)}
        tabIndex={session === selected ? 0 : -1}
      >
        <span class="title">{inertLine(session.id)}</span>
        <span class="facts">
          {session.current && <span class="tag accent">current</span>}
          {session.closed && <span class="tag">closed</span>}
          {session.stage && <span class="tag">{inertLine(session.stage)}</span>}
          <span>{inertLine(firstLine(session.goal ?? ""))}</span>
        </span>
      </button>
      {handoffs.length > 0 && <ul aria-label="Handoffs">{handoffs.map(branch)}</ul>}
    </li>
  );
  return (
    <>
      <aside>
        <div class="list">
          <h2 class="heading">Sessions and their handoffs</h2>
          <ul class="tree">{tree.map(branch)}</ul>
        </div>
      </aside>
      <Details of={selected?.id}>
        {selected ? <Notes key={selected.id} session={selected} /> : <Notices answer={answer} />}
        {sessions.length > 0 && !selected && <Empty title="No such session" hint="Pick one from the list." />}
        {answer.result?.length === 0 && (
          <Empty
            title="No sessions yet"
            hint="A session keeps the goal, decisions and next steps of a task. Begin one with `git checkpoint start <name>`."
          />
        )}
      </Details>
    </>
  );
}
