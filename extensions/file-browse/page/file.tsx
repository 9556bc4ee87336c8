import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { FileDiff } from "../../../lib/changes/view.ts";
import type { Failure } from "../../../lib/web/api.ts";
import { inBytes } from "../../../lib/web/bytes.ts";
import { ChangeMark, DiffLines } from "../../../lib/web/diff-lines.tsx";
import { Notice } from "../../../lib/web/frame.tsx";
import { Prose } from "../../../lib/web/prose.tsx";
import { useFetched } from "../../../lib/web/use-fetched.ts";
import type { Commit, FileView, Preview } from "../view.ts";
import { Entries } from "./folder.tsx";
import { Source } from "./source.tsx";
import { decoded, encodePath, foldersOf, linkTo, type PageLocation, routeFor } from "./urls.ts";
import type { LiveTree } from "./use-tree.ts";

const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const LISTED_CHANGES = 200;
/** Outlasts a folder's view, so that Back finds its list as long as it was. */
const OPENED = new Set<string>();

interface Props {
  tree: LiveTree;
  path: string;
}

export function Waiting({ failure }: { failure: Failure | undefined }): JSX.Element {
  return <p class="empty">{failure?.message ?? "Loading…"}</p>;
}

/** One file or folder, in the view that the URL names. */
export function File({ tree, current: { path, options } }: { tree: LiveTree; current: PageLocation }): JSX.Element {
  const version = tree.versionOf(path);
  const [last, failure] = useFetched<FileView>(routeFor("file", path), version);
  const file = failure && failure.code !== "unreachable" ? undefined : last;
  const change = tree.changeOf(path);
  const isFolder = file?.kind === "folder";
  const views = [
    (file?.kind === "document" || file?.kind === "image" || (file?.kind === "source" && file.preview)) && "preview",
    (file?.kind === "source" || file?.kind === "binary" || file?.kind === "huge") && "source",
    change && !isFolder && "changes",
    tree.git?.head && !isFolder && change !== "untracked" && !tree.isIgnored(path) && (file || change) && "history",
  ].filter((view) => typeof view === "string");
  const usual = options.has("L") || /\.x?html?$/i.test(path) ? "source" : undefined;
  const view =
    [options.get("view"), usual].find((each) => views.includes(each ?? "")) ?? (file || failure ? views[0] : undefined);
  const raw = `raw/${encodePath(path)}`;

  const content = (): JSX.Element => {
    if (view === "changes") return <Diff route={routeFor("diff", path)} version={`${version} ${tree.git?.head}`} />;
    if (view === "history") return <History tree={tree} path={path} open={options.get("commit")} />;
    if (!file) return <Waiting failure={failure} />;
    if (file.kind === "folder") return <FolderView tree={tree} path={path} readme={file.readme} />;
    if (file.kind === "source" && view === "source")
      return <Source path={path} lines={file.lines} marked={options.get("L") ?? ""} />;
    if (file.kind === "image" || (file.kind === "source" && file.preview === "image")) {
      return <img class="picture" src={`${raw}?${encodeURIComponent(version)}`} alt={path} />;
    }
    if (view === "preview") return <Rendered tree={tree} path={path} />;
    return (
      <p class="empty">
        This file is {file.kind === "huge" ? "too large to show" : "binary"}. <a href={raw}>Open it raw.</a>
      </p>
    );
  };

  return (
    <>
      <div class="bar row">
        <nav class="crumbs" aria-label="Path">
          <a href="#/">{tree.rootInfo?.name ?? "root"}</a>
          {[...foldersOf(path), ...(path ? [path] : [])].map((each) => (
            <span key={each}>
              {" / "}
              <a href={linkTo(each)} aria-current={each === path && "page"}>
                <bdi>{each.split("/").at(-1)}</bdi>
              </a>
            </span>
          ))}
        </nav>
        {file && !isFolder && <span class="muted">{inBytes(file.size)}</span>}
        <span class="grow" />
        {views.length > 0 && (
          <nav class="tabs" aria-label="Views">
            {views.map((each) => (
              <a key={each} href={linkTo(path, { view: each })} data-view={each} aria-current={each === view && "page"}>
                {each[0]?.toUpperCase() + each.slice(1)}
              </a>
            ))}
            {file && <a href={raw}>Raw</a>}
          </nav>
        )}
      </div>
      {content()}
    </>
  );
}

function FolderView({ tree, path, readme }: Props & { readme: string | undefined }): JSX.Element {
  const changes = tree.git?.changes.filter((change) => !path || change.path.startsWith(`${path}/`)) ?? [];
  return (
    <div class="folder">
      {changes.length > 0 && (
        <section class="tree" aria-label="Uncommitted changes">
          <h2>Uncommitted changes ({changes.length.toLocaleString()})</h2>
          {changes.slice(0, LISTED_CHANGES).map((change) => (
            <a key={change.path} href={linkTo(change.path, { view: "changes" })}>
              <bdi class="one-line">{change.path}</bdi>
              <ChangeMark kind={change.kind} />
            </a>
          ))}
        </section>
      )}
      <section class={path || !readme ? "tree" : "tree back"} aria-label="In this folder">
        <h2>In this folder</h2>
        <Entries tree={tree} path={path} current="" opened={OPENED} />
      </section>
      {readme && <Rendered tree={tree} path={readme} />}
    </div>
  );
}

function Rendered({ tree, path }: Props): JSX.Element {
  const [preview, failure] = useFetched<Preview>(routeFor("preview", path), tree.versionOf(path));
  const element = useRef<HTMLDivElement>(null);
  // Changed in place, since new HTML would drop the reader's selection.
  useLayoutEffect(() => {
    for (const image of element.current?.querySelectorAll('img[src^="raw/"]') ?? []) {
      const [raw = ""] = image.getAttribute("src")?.split("?") ?? [];
      const source = `${raw}?${encodeURIComponent(tree.versionOf(decoded(raw.slice("raw/".length))))}`;
      if (image.getAttribute("src") !== source) image.setAttribute("src", source);
    }
    // The fragment names the file, so a link to a heading must add to it.
    const [, subject = ""] = location.hash.split("#");
    for (const link of element.current?.querySelectorAll('a[href^="#"]:not([href^="#/"])') ?? [])
      link.setAttribute("href", `#/${subject.replace(/^\//, "")}${link.getAttribute("href")}`);
  });
  if (!preview) return <Waiting failure={failure} />;
  return (
    <>
      {preview.warning && <Notice tone="warning">{preview.warning}</Notice>}
      <article class="rendered">
        <Prose html={preview.html} element={element} />
      </article>
    </>
  );
}

function Diff({ route, version }: { route: string; version?: string }): JSX.Element {
  const [diff, failure] = useFetched<FileDiff>(route, version);
  return diff ? <DiffLines diff={diff} /> : <Waiting failure={failure} />;
}

function History({ tree, path, open }: Props & { open: string | null }): JSX.Element {
  const [commits, failure] = useFetched<Commit[]>(routeFor("history", path), tree.git?.head);
  if (!commits) return <Waiting failure={failure} />;
  if (commits.length === 0) return <p class="empty">No commit has this file yet.</p>;
  return (
    <ol class="commits plain-list">
      {commits.map(({ id, subject, author, at, from }) => (
        <li key={id}>
          <a
            href={linkTo(path, id === open ? { view: "history" } : { view: "history", commit: id })}
            aria-expanded={id === open}
          >
            <strong>{subject}</strong>
            <span class="muted">
              <code>{id.slice(0, 8)}</code> · <bdi>{author}</bdi> · {DATE.format(at)}
              {from && ` · from ${from}`}
            </span>
          </a>
          {id === open && <Diff route={routeFor("diff", path, { commit: id })} />}
        </li>
      ))}
    </ol>
  );
}
