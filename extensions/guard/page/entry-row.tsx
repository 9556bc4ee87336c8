import type { JSX } from "preact";
import type { Entry } from "../audit/entry.ts";

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const SHORT_CHARS = 240;
const SHORT_LINES = 3;

const ANSWERS: Record<string, string> = {
  once: "Yes, once",
  conversation: "Yes, for this conversation",
  always: "Yes, always",
  no: "No",
  unanswered: "No answer came",
  nobody: "There was nobody to ask",
};

const LABELS: Record<Exclude<Entry["type"], "verdict">, [label: string, tone: string]> = {
  prompt: ["prompt", "info"],
  question: ["asked", "info"],
  outside: ["outside", "purple"],
  warning: ["warning", "warning"],
  stop: ["stopped", "warning"],
  change: ["you", "info"],
  expiry: ["expired", ""],
};

export function EntryRow({ entry }: { entry: Entry }): JSX.Element {
  const [label, tone] = labelOf(entry);
  return (
    <div class={`entry ${entry.subagent ? "delegated" : ""}`} data-type={entry.type}>
      <time dateTime={new Date(entry.at).toISOString()} title={`Entry ${entry.seq}`}>
        {CLOCK.format(entry.at)}
      </time>
      <span class={`badge ${tone}`}>{label}</span>
      <div class="what">
        {entry.subagent && <p class="by">subagent {entry.subagent}</p>}
        {entry.type === "verdict" && entry.client && <p class="by">{entry.client}</p>}
        <EntryBody entry={entry} />
      </div>
    </div>
  );
}

function labelOf(entry: Entry): [label: string, tone: string] {
  if (entry.type !== "verdict") return LABELS[entry.type];
  return entry.verdict === "allow" ? ["allowed", ""] : ["refused", "bad"];
}

function EntryBody({ entry }: { entry: Entry }): JSX.Element {
  switch (entry.type) {
    case "verdict":
      return (
        <>
          <Truncated lead={entry.tool} text={entry.input ? `${entry.detail}  ${entry.input}` : entry.detail} code />
          {entry.reason && <p class="muted">{entry.reason}</p>}
        </>
      );
    case "question":
      return (
        <>
          <p>{entry.title}</p>
          <Truncated text={entry.detail} code />
          <p>
            <strong>{ANSWERS[entry.scope ?? entry.answer]}</strong>
            {entry.reason && `: ${entry.reason}`}
          </p>
        </>
      );
    case "outside":
      return <p>The conversation holds content from {entry.detail}.</p>;
    case "expiry":
      return <p>The entries up to {entry.through} expired.</p>;
    default:
      return <Truncated text={entry.detail} />;
  }
}

/** The start of a text, with the rest behind a disclosure. */
function Truncated({ lead, text, code }: { lead?: string; text: string; code?: boolean }): JSX.Element {
  const start = text.split("\n", SHORT_LINES).join("\n").slice(0, SHORT_CHARS);
  const Text = code ? "code" : "span";
  return (
    <>
      <p>
        {lead && <strong>{lead} </strong>}
        <Text>{start === text ? text : `${start}…`}</Text>
      </p>
      {start !== text && (
        <details>
          <summary>All {text.length.toLocaleString()} characters</summary>
          <pre>{text}</pre>
        </details>
      )}
    </>
  );
}
