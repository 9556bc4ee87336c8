import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { ChangeMark } from "../../../lib/web/diff-lines.tsx";
import { FailureText, reveal } from "../../../lib/web/frame.tsx";
import { useFetched } from "../../../lib/web/use-fetched.ts";
import type { Entry, Folder } from "../view.ts";
import { linkTo, routeFor } from "./urls.ts";
import type { LiveTree } from "./use-tree.ts";

interface Props {
  tree: LiveTree;
  path: string;
  /** The path that is open. The folders above it open by themselves. */
  current: string;
  /** Where to keep which folders are open. */
  opened?: Set<string>;
}

/** A folder's entries. Those of a folder inside it are fetched when that is opened. */
export function Entries({ tree, path, current, opened }: Props): JSX.Element {
  const [folder, failure] = useFetched<Folder>(routeFor("tree", path), tree.versionOf(path));
  const prefix = path && `${path}/`;
  const deleted = (tree.git?.changes ?? [])
    .filter((change) => change.kind === "deleted" && change.path.startsWith(prefix))
    .map((change): Entry => ({ name: change.path.slice(prefix.length), kind: "file" }))
    .filter(({ name }) => !folder?.entries.some((entry) => entry.name === name.split("/")[0]));
  if (!folder) return <FailureText failure={failure} />;
  return (
    <ul class="plain-list">
      {[...folder.entries, ...deleted.slice(0, 200)].map(({ name, kind }) => (
        <li key={name}>
          <Row tree={tree} current={current} opened={opened} name={name} kind={kind} path={prefix + name} />
        </li>
      ))}
      {folder.entries.length + deleted.length === 0 && <li class="muted remark">Empty</li>}
      {folder.unlisted > 0 && <li class="muted remark">{folder.unlisted.toLocaleString()} more: use Go to file</li>}
    </ul>
  );
}

function Row({ tree, path, current, opened, name, kind }: Props & Entry): JSX.Element {
  const containsCurrent = `${current}/`.startsWith(`${path}/`);
  const [isOpen, setOpen] = useState(containsCurrent || (opened?.has(path) ?? false));
  useLayoutEffect(() => void (isOpen ? opened?.add(path) : opened?.delete(path)), [isOpen]);
  useEffect(() => void (containsCurrent && setOpen(true)), [current]);
  const change = tree.changeOf(path);
  const isDim = tree.isIgnored(path) || kind === "link" || kind === "special" || change === "deleted";
  const label = (
    <>
      <bdi class={isDim ? "one-line muted" : "one-line"}>{name.replaceAll("\n", "␤")}</bdi>
      {change && <ChangeMark kind={change} />}
    </>
  );
  if (kind !== "folder") {
    return (
      <a href={linkTo(path)} title={name} aria-current={path === current} ref={path === current ? reveal : undefined}>
        {label}
      </a>
    );
  }
  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        {label}
        {tree.holdsChanges(path) && <span class="dot" role="img" aria-label="holds changes" />}
      </summary>
      {isOpen && <Entries tree={tree} path={path} current={current} opened={opened} />}
    </details>
  );
}
