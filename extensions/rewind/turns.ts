import { toText } from "../../lib/fs/byte-path.ts";
import type { CheckpointedFile, CheckpointedTurn } from "../../lib/hub/offers.ts";
import type { Session } from "../../lib/hub/session.ts";
import { keyOf } from "./entries.ts";
import { History, KEPT, netChanges, type Turn } from "./history.ts";
import type { Recorder } from "./recorder.ts";
import { withoutFolders } from "./report.ts";
import type { Change, Version } from "./tree/version.ts";

/** What a turn changed in `root` that a rewind can take back. */
export function filesOf({ steps }: Turn, history: History, root: string, withDoubtful = false): Change[] {
  const changes = steps.flatMap((step) => (step.root === root ? history.changesOf(step) : []));
  const net = netChanges(changes.filter(({ doubt }) => withDoubtful || !doubt || doubt === KEPT));
  return withoutFolders(net).filter(({ before, after }) => (before ?? after)?.gap !== "generated");
}

/** It only reads the store, so it may be asked in the middle of a turn. */
export function changedTurns({ ctx }: Session, recorder: Recorder): CheckpointedTurn[] {
  const history = new History(ctx.sessionManager, recorder.store);
  return history.turns.toReversed().flatMap((turn) => {
    const { entry, prompt, at, hasExpired, isOnBranch, steps } = turn;
    if (!isOnBranch) return [];
    const [last, ...others] = [...new Set(steps.map(({ root }) => root).reverse())]
      .map((root) => ({
        root,
        files: filesOf(turn, history, root)
          .map(({ path, before, after }) => ({ path: toText(path), before: fileOf(before), after: fileOf(after) }))
          .filter(({ before, after }) => before || after),
      }))
      .filter(({ files }) => files.length > 0);
    if (!last && !hasExpired) return [];
    const elsewhere = others.reduce((sum, { files }) => sum + files.length, 0);
    return { id: keyOf(entry), prompt, at, hasExpired, root: recorder.root, files: [], ...last, elsewhere };
  });
}

export function readFiles({ store }: Recorder, files: CheckpointedFile[]): Promise<(Buffer | undefined)[]> {
  return store.withContents(async (contents) => {
    const found: (Buffer | undefined)[] = [];
    for (const { isLink, content } of files) {
      if (content === undefined) found.push(undefined);
      else found.push(isLink ? Buffer.from(content, "latin1") : await contents.read(content));
    }
    return found;
  });
}

function fileOf(version: Version | undefined): CheckpointedFile | undefined {
  if (!version || version.kind === "folder") return undefined;
  const { kind, mode, size, content } = version;
  return { isLink: kind === "link", mode, size, content };
}
