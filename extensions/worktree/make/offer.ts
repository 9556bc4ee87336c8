import { existsSync } from "node:fs";
import { join } from "node:path";
import which from "which";
import { sanitizeLine } from "../../../lib/text/format.ts";
import type { Position } from "../position.ts";
import { type Requester, some } from "../repository.ts";
import { LIST } from "./include.ts";
import type { Install } from "./installers.ts";
import { schema } from "./schema.ts";

type Part = "install" | "copy";

/** What a worktree can get without any setting. */
export interface Offer {
  installs: Install[];
  files: string[];
}

const OPTIONS: Readonly<Record<string, Part[]>> = {
  Yes: ["install", "copy"],
  "Only install the packages": ["install"],
  "Only copy the files": ["copy"],
  No: [],
};
/** By conversation, the worktrees for which the question went unanswered. Each of several subagents would wait for it again. */
const unanswered = new WeakMap<Position, Set<string>>();

interface Asking {
  /** The worktree that it is for, if any. */
  dir?: string;
  requester: Requester;
  /** Even if there is an answer. */
  again: boolean;
  signal?: AbortSignal;
}

export function wentUnanswered(position: Position, dir: string): boolean {
  return unanswered.get(position)?.has(dir) ?? false;
}

/** Leaves out what the person has settled with `worktree.setup` or `.worktreeinclude`, and what no program here can do. */
export async function offerOf({ extension }: Position, source: string, { installs, files }: Offer): Promise<Offer> {
  const hasCommand = (await extension.config.settings())["worktree.setup"] !== undefined;
  return {
    installs: hasCommand ? [] : installs.filter(({ program }) => which.sync(program, { nothrow: true })),
    files: existsSync(join(source, LIST)) ? [] : files,
  };
}

/**
 * The part of the offer that the person wants. They are asked once for the repository, or `again`: then nothing
 * is returned if they do not answer.
 */
export function accepted(
  position: Position,
  offer: Offer,
  { dir, requester, again, signal }: Asking,
): Promise<Offer | undefined> {
  const { installs, files } = offer;
  const parts = (["install", "copy"] as const).filter((part) => (part === "copy" ? files : installs).length > 0);
  if (parts.length === 0) return Promise.resolve(offer);
  return position.serialize(async () => {
    const store = position.extension.stores.open(schema);
    const answerTo = (part: Part): number | undefined =>
      store.get<{ is_wanted: number }>("SELECT is_wanted FROM setup_answers WHERE part = ?", part)?.is_wanted;
    try {
      const mayAsk = requester === "person" || !unanswered.has(position);
      const open = parts.filter((part) => again || (mayAsk && answerTo(part) === undefined));
      const wanted = open.length > 0 ? await ask(position, offer, open, signal) : [];
      if (!wanted && again) return undefined;
      if (wanted && open.length > 0) unanswered.delete(position);
      if (!wanted && dir && position.extension.asker.attended)
        unanswered.set(position, new Set(unanswered.get(position)).add(dir));
      for (const part of wanted ? open : [])
        store.run("INSERT OR REPLACE INTO setup_answers VALUES (?, ?)", part, Number(wanted?.includes(part)));
      return { installs: answerTo("install") ? installs : [], files: answerTo("copy") ? files : [] };
    } finally {
      store.close();
    }
  });
}

async function ask(
  { extension, command }: Position,
  { installs, files }: Offer,
  parts: Part[],
  signal?: AbortSignal,
): Promise<Part[] | undefined> {
  const { asker, offers } = extension;
  if (!asker.attended) return undefined;
  const where = parts.includes("install") && (await offers.sandbox?.canRun()) ? " in the sandbox" : "";
  const lines = {
    install: `Run${where}: ${installs.map((each) => sanitizeLine(each.command)).join("; ")}`,
    copy: `Copy from the main checkout: ${some(files, 12)}`,
  };
  const text = [
    "A new worktree has only what is committed. Set up this repository's worktrees like this?",
    parts.map((part) => lines[part]).join("\n"),
    `The answer is remembered. ${command.name} setup changes it.`,
  ].join("\n\n");
  const options = parts.length > 1 ? Object.keys(OPTIONS) : ["Yes", "No"];
  const picked = await asker.ask({ text, options }, { signal });
  return picked === undefined ? undefined : OPTIONS[picked];
}
