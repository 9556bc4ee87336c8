import { closeSync, existsSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import { toText } from "../../lib/fs/byte-path.ts";
import { tryLstat } from "../../lib/fs/disk-view.ts";
import { findCheckout } from "../../lib/git/checkout.ts";
import type { Offers } from "../../lib/hub/offers.ts";
import type { Tree } from "./tree/tree.ts";

const MAX_LOG_BYTES = 2 ** 20;
const LOG_LINE = /^(\w+) (\w+) .*> (\d+) [-+]\d+\t?(.*)$/gm;

/** One line of a reflog. */
export interface HeadMove {
  /** The checkout, from the tree's root. */
  checkout: string;
  ref: "HEAD" | "refs/stash";
  from: string;
  to: string;
  /** In git's words, such as "commit: Fix the test". */
  what: string;
}

/** How long each reflog was, by its checkout and ref. */
export type Marks = Record<string, number>;

interface Reflog {
  name: string;
  length: number;
  since(mark: number): Line[];
}

type Line = HeadMove & { at: number };

/** Tells the commits that were made in a window, from the reflogs. They are read as files where git keeps them so. */
export class Reflogs {
  readonly #offers: Offers;
  readonly #fromGit = new Map<string, { stamp: number | undefined; lines: Line[] }>();

  constructor(offers: Offers) {
    this.#offers = offers;
  }

  async marks(tree: Tree): Promise<Marks> {
    return Object.fromEntries((await this.#all(tree)).map(({ name, length }) => [name, length]));
  }

  /** The moves since `marks`, up to the time `until`. */
  async moves(tree: Tree, marks: Marks, until = Number.POSITIVE_INFINITY): Promise<HeadMove[]> {
    const lines = (await this.#all(tree)).flatMap(({ name, since }) => since(marks[name] ?? 0));
    return lines.filter(({ at, from, to }) => at <= until && from !== to).map(({ at: _, ...move }) => move);
  }

  async #all({ root, checkouts }: Tree): Promise<Reflog[]> {
    const logs: Reflog[] = [];
    for (const checkout of checkouts) {
      try {
        const { top, git } = findCheckout(join(root, toText(checkout))) ?? {};
        if (!git || top !== join(root, toText(checkout))) continue;
        const isTable = existsSync(join(git.dir, "reftable"));
        for (const [ref, dir] of [["HEAD", git.dir] as const, ["refs/stash", git.common] as const]) {
          const where = { checkout, ref };
          const log = isTable ? await this.#inTable(where, top, dir) : inFile(where, join(dir, "logs", ref));
          logs.push({ name: `${ref} ${checkout}`, ...log });
        }
      } catch {
        // A broken repository is no reason to leave the files without a checkpoint.
      }
    }
    return logs;
  }

  async #inTable(where: Pick<HeadMove, "checkout" | "ref">, top: string, dir: string): Promise<Omit<Reflog, "name">> {
    const key = `${where.ref} ${top}`;
    const stamp = tryLstat(join(dir, "reftable", "tables.list"))?.ctimeMs;
    if (this.#fromGit.get(key)?.stamp !== stamp) {
      const { readGit } = await import("../../lib/git/run.ts");
      const args = ["log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %gs", where.ref];
      // It fails for a ref that has no log yet.
      const log = await readGit(this.#offers, top, args).catch(() => "");
      const rows = [...log.matchAll(/^(\w+) \S*\{(\d+)\} (.*)$/gm)].reverse();
      const lines = rows.map(([, to = "", at, what = ""], index) => ({
        ...where,
        from: rows[index - 1]?.[1] ?? "0",
        to,
        what,
        at: Number(at) * 1000,
      }));
      this.#fromGit.set(key, { stamp, lines });
    }
    const lines = this.#fromGit.get(key)?.lines ?? [];
    return { length: lines.length, since: (mark) => lines.slice(mark) };
  }
}

function inFile(where: Pick<HeadMove, "checkout" | "ref">, file: string): Omit<Reflog, "name"> {
  const stats = tryLstat(file);
  const length = stats?.isFile() ? stats.size : 0;
  const since = (mark: number): Line[] => {
    if (length <= mark) return [];
    const bytes = Buffer.alloc(Math.min(length - mark, MAX_LOG_BYTES));
    const descriptor = openSync(file, "r");
    try {
      readSync(descriptor, bytes, 0, bytes.length, mark);
    } finally {
      closeSync(descriptor);
    }
    return [...bytes.toString().matchAll(LOG_LINE)].map(([, from = "", to = "", at, what = ""]) => ({
      ...where,
      from,
      to,
      what,
      at: Number(at) * 1000,
    }));
  };
  return { length, since };
}
