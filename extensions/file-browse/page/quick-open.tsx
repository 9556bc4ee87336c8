import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { Dialog } from "../../../lib/web/dialog.tsx";
import { FailureText } from "../../../lib/web/frame.tsx";
import { useFetched } from "../../../lib/web/use-fetched.ts";
import { matcher } from "./matcher.ts";
import { linkTo } from "./urls.ts";
import { goTo } from "./use-visit.ts";

interface Props {
  /** Of the list of files. */
  version: string;
  changed: string[];
  onClose(): void;
}

/** Matching runs here in the browser, so that typing never waits for Pi, nor Pi for it. */
export function QuickOpen({ version, changed, onClose }: Props): JSX.Element {
  const [paths, failure] = useFetched<string[]>("paths", version);
  const match = useMemo(() => matcher(paths ?? []), [paths]);
  const [typed, setTyped] = useState("");
  const [at, setAt] = useState(0);
  const [, query = "", line] = /^(.*?)(?::(\d*))?$/s.exec(typed) ?? [];
  const found = useMemo(
    () =>
      query.trim()
        ? match(query).map((result) => ({
            path: result.target,
            label: result.highlight((part) => <mark>{part}</mark>),
          }))
        : [...new Set([...changed, ...(paths ?? []).slice(0, 50)])]
            .slice(0, 50)
            .map((path) => ({ path, label: [path] })),
    [match, query],
  );
  useEffect(() => void document.getElementById(`found-${at}`)?.scrollIntoView({ block: "nearest" }), [at]);

  const hrefOf = (path: string): string => linkTo(path, line ? { L: line } : {});
  const onKeyDown = (event: KeyboardEvent): void => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const chosen = event.key === "Enter" && found[at];
    if (event.isComposing || !(by || chosen)) return;
    event.preventDefault();
    if (by) setAt(Math.max(0, Math.min(found.length - 1, at + by)));
    if (!chosen) return;
    goTo(hrefOf(chosen.path));
    onClose();
  };
  return (
    <Dialog title="Go to file" onClose={onClose}>
      <input
        data-first
        type="text"
        role="combobox"
        aria-label="Part of a file's name"
        aria-expanded={found.length > 0}
        aria-controls="found"
        aria-activedescendant={found[at] && `found-${at}`}
        placeholder="Part of a name; :12 for a line"
        autocomplete="off"
        value={typed}
        onKeyDown={onKeyDown}
        onInput={({ currentTarget }) => {
          setTyped(currentTarget.value);
          setAt(0);
        }}
      />
      <FailureText failure={failure} />
      <div id="found" class="found" role="listbox" aria-label="Files" hidden={found.length === 0}>
        {found.map(({ path, label }, index) => (
          <a
            key={path}
            id={`found-${index}`}
            role="option"
            aria-selected={index === at}
            href={hrefOf(path)}
            onClick={onClose}
          >
            {label}
          </a>
        ))}
      </div>
      {found.length === 0 && !failure && <p class="found muted">{paths ? "No file matches." : "Loading…"}</p>}
    </Dialog>
  );
}
