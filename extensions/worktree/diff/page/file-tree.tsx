import type { JSX } from "preact";
import { ChangeMark } from "../../../../lib/web/diff-lines.tsx";
import type { ChangedFile } from "../view.ts";
import { idOf } from "./file-card.tsx";
import { LookBadge } from "./looks.tsx";

interface Props {
  /** In the order of the tree. */
  files: ChangedFile[];
  /** The folder that they all lie in, with its closing slash. */
  within?: string;
  isViewed(file: ChangedFile): boolean;
  openThreads(file: ChangedFile): number;
  onPick(path: string): void;
}

export function FileTree(props: Props): JSX.Element {
  const { files, within = "", isViewed, openThreads, onPick } = props;
  const groups = new Map<string, ChangedFile[]>();
  for (const file of files) {
    const name = /^[^/]*\/?/.exec(file.path.slice(within.length))?.[0] ?? "";
    groups.set(name, groups.get(name) ?? []);
    groups.get(name)?.push(file);
  }
  const entry = (name: string, inner: ChangedFile[]): JSX.Element | undefined => {
    const [file] = inner;
    if (!file) return undefined;
    if (name.endsWith("/")) {
      const folder = sharedFolder(inner);
      return (
        <details open>
          <summary>
            <span class="one-line">{folder.slice(within.length, -1)}</span>
          </summary>
          <FileTree {...props} files={inner} within={folder} />
        </details>
      );
    }
    const go = (event: Event): void => {
      event.preventDefault();
      onPick(file.path);
    };
    return (
      <a href={`#${idOf(file.path)}`} title={file.path} onClick={go}>
        <span class={isViewed(file) ? "one-line muted" : "one-line"}>
          {isViewed(file) && "✓ "}
          {name}
        </span>
        <LookBadge file={file} />
        {openThreads(file) > 0 && <span class="badge info">{openThreads(file)}</span>}
        {file.withheld && <span class="badge warning">withheld</span>}
        <ChangeMark kind={file.kind} />
      </a>
    );
  };
  return (
    <ul class="plain-list">
      {[...groups].map(([name, inner]) => (
        <li key={name}>{entry(name, inner)}</li>
      ))}
    </ul>
  );
}

/** A run of folders that each hold only the next is one row. */
function sharedFolder(files: ChangedFile[]): string {
  let folder = files[0]?.path.replace(/[^/]*$/, "") ?? "";
  while (!files.every(({ path }) => path.startsWith(folder))) folder = folder.replace(/[^/]*\/$/, "");
  return folder;
}
