import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { DiffRow } from "../../../review/text/view.ts";
import { type Failure, get } from "../../api.ts";
import { FailureText } from "../../frame.tsx";

const CONTEXT = 3;
const SIGNS = { same: "", added: "+", removed: "−" };

/** What changed from an earlier revision to `revision`. */
export function DiffView({ revision, earlier }: { revision: number; earlier: number[] }): JSX.Element {
  const [picked, setPicked] = useState<number>();
  const from = picked ?? earlier.at(-1) ?? revision;
  const [answer, setAnswer] = useState<{ rows?: DiffRow[]; failure?: Failure }>({});
  useEffect(() => {
    let wanted = true;
    setAnswer({});
    get<{ rows: DiffRow[] }>(`diff?from=${from}&to=${revision}`)
      .catch((failure: Failure) => ({ failure }))
      .then((got) => wanted && setAnswer(got));
    return () => {
      wanted = false;
    };
  }, [from, revision]);
  const lines = (kind: DiffRow["kind"]): number => answer.rows?.filter((row) => row.kind === kind).length ?? 0;

  return (
    <div class="stack">
      <div class="row">
        <label class="row">
          Compare revision {revision} with
          <select value={from} onChange={({ currentTarget }) => setPicked(Number(currentTarget.value))}>
            {earlier.toReversed().map((number) => (
              <option key={number} value={number}>
                revision {number}
              </option>
            ))}
          </select>
        </label>
        {answer.rows && (
          <span class="muted">
            {lines("added")} added, {lines("removed")} removed
          </span>
        )}
      </div>
      <FailureText failure={answer.failure} />
      {answer.rows ? <Rows rows={answer.rows} /> : !answer.failure && <p class="empty">Comparing…</p>}
    </div>
  );
}

function Rows({ rows }: { rows: DiffRow[] }): JSX.Element {
  const [opened, setOpened] = useState<number[]>([]);
  const near = rows.map((_, at) =>
    rows.slice(Math.max(0, at - CONTEXT), at + CONTEXT + 1).some(({ kind }) => kind !== "same"),
  );
  const shown: JSX.Element[] = [];
  for (let at = 0; at < rows.length; ) {
    const start = at;
    while (at < rows.length && near[at] === near[start]) at++;
    if (near[start] || opened.includes(start) || at - start < CONTEXT) {
      shown.push(...rows.slice(start, at).map((row) => <Line key={`${row.before}:${row.after}`} row={row} />));
    } else {
      shown.push(
        <button key={start} type="button" class="quiet" onClick={() => setOpened([...opened, start])}>
          Show {at - start} unchanged lines
        </button>,
      );
    }
  }
  return <div class="diff">{shown}</div>;
}

function Line({ row: { kind, before, after, parts } }: { row: DiffRow }): JSX.Element {
  return (
    <div class={`line ${kind}`}>
      <span class="number">{before}</span>
      <span class="number">{after}</span>
      <span class="number">{SIGNS[kind]}</span>
      <span>{parts.map(({ text, changed }, index) => (changed ? <mark key={index}>{text}</mark> : text))}</span>
    </div>
  );
}
