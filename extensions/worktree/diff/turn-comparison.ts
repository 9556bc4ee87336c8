import { type Content, gitMode } from "../../../lib/changes/content.ts";
import { diffContents, MAX_DIFF_BYTES } from "../../../lib/changes/file-diff.ts";
import { countChanges } from "../../../lib/changes/lines.ts";
import type { FileDiff } from "../../../lib/changes/view.ts";
import type { Needs } from "../../../lib/hub/extension.ts";
import type { CheckpointedFile, CheckpointedTurn, Offers } from "../../../lib/hub/offers.ts";
import { Problem } from "../../../lib/input/problem.ts";
import { count, dateAndTime, sanitizeLine } from "../../../lib/text/format.ts";
import { inTreeOrder, type Listing, MAX_FILES } from "./changes.ts";
import { Comparison, type ComparisonTools, notInDiff } from "./comparison.ts";
import { TurnPrivacy } from "./turn-privacy.ts";
import { versionOf } from "./versions.ts";
import type { ChangedFile, Side } from "./view.ts";

/** Past this, a listing's files have no counts of lines. */
const MAX_COUNTED_BYTES = 16 * 1024 * 1024;
const EXPIRED =
  "The checkpoints of that turn have expired. The settings rewind.days and rewind.maxMegabytes keep more.";

type TurnFile = CheckpointedTurn["files"][number] & { from?: string };

/** Unlike its number, this stays as further turns follow. */
export function nameOf({ id }: CheckpointedTurn): string {
  return `#${id.split("-")[0]}`;
}

/** `which` is a turn's name, or counts back among the turns that changed files, as `/rewind files` does. */
export async function pickTurn(offers: Offers, which: string): Promise<CheckpointedTurn> {
  const isName = /^#\w+$/.test(which);
  if (!isName && !/^[1-9]\d*$/.test(which)) {
    throw new Problem(400, "A turn is given by a number: 1 is the latest that changed files, 2 the one before.");
  }
  const turns = await rewindOf(offers).turns();
  const turn = isName ? turns.find((each) => nameOf(each) === which) : turns[Number(which) - 1];
  if (isName && !turn) throw new Problem(404, "That turn is not in this conversation. Resume the one that has it.");
  if (turns.length === 0) throw new Problem(404, "No turn of this conversation has changed a file.");
  if (!turn) throw new Problem(404, `Only ${count(turns.length, "turn")} of this conversation changed files.`);
  if (turn.hasExpired) throw new Problem(409, EXPIRED);
  return turn;
}

/** The files that one turn changed, as its checkpoints have them before and after. */
export class TurnComparison extends Comparison {
  readonly encrypted: TurnPrivacy;
  readonly turn: Pick<CheckpointedTurn, "id" | "prompt" | "at">;
  readonly #services: Needs<"offers" | "session">;
  /** By version. */
  readonly #files = new Map<string, TurnFile>();
  /** By version. */
  readonly #counts = new Map<string, Pick<ChangedFile, "added" | "removed">>();

  constructor(services: Needs<"offers" | "session">, tools: ComparisonTools, turn: CheckpointedTurn) {
    super(turn.root, tools);
    this.#services = services;
    this.turn = turn;
    this.encrypted = new TurnPrivacy(services.offers, turn.root);
  }

  /** Not the prompt, which is not for reviewers. */
  get title(): string {
    return `Turn of ${dateAndTime(this.turn.at)}`;
  }

  get baseLabel(): string {
    return "the turn's start";
  }

  get description(): string {
    const turn = `your turn ${JSON.stringify(this.turn.prompt)}`;
    return `what ${turn} changed in ${this.dir} (line numbers are as that turn left the files)`;
  }

  /** Only a turn that is still running changes. Its page catches up when it ends. */
  watch(onChange: (() => void) | undefined): void {
    const { session } = this.#services;
    if (onChange && !session.ctx.isIdle()) session.whenIdle(onChange);
  }

  async list(): Promise<Listing> {
    const turns = await rewindOf(this.#services.offers).turns();
    const at = turns.findIndex(({ id }) => id === this.turn.id);
    const turn = turns[at];
    if (turn?.root !== this.dir) throw new Problem(409, "This conversation no longer has that turn's changes.", "left");
    if (turn.hasExpired) throw new Problem(409, EXPIRED, "expired");
    const all = withRenames(turn.files).sort((one, other) => inTreeOrder(one.path, other.path));
    const listed = all.slice(0, MAX_FILES);
    // Each time, since the owner may have had git ignore a file a moment ago.
    const isIgnored = await this.encrypted.survey(listed, turns.slice(0, at + 1));
    await this.#count(listed.filter((file) => !this.#counts.has(this.#versionOf(file))));
    const files = listed.map((file): ChangedFile => {
      const { path, from, before, after } = file;
      const version = this.#versionOf(file);
      this.#files.set(version, file);
      const kind = from ? "renamed" : !before ? "added" : after ? "modified" : "deleted";
      const ignored = [path, from ?? path].some(isIgnored) || undefined;
      return { path, from, kind, ...this.#counts.get(version), version, ignored };
    });
    return { files, unlisted: all.length - listed.length + turn.elsewhere, incoming: 0, commit: undefined };
  }

  async content(
    { path, version }: ChangedFile,
    _: Listing,
    side: Side,
    maxBytes: number,
  ): Promise<Content | undefined> {
    const sides = this.#files.get(version);
    if (!sides) throw notInDiff(path);
    const file = sides[side];
    if (!file) return undefined;
    const { isLink, mode, size } = file;
    if (size > maxBytes) return { mode: gitMode(isLink, mode), size };
    const [bytes] = await rewindOf(this.#services.offers).read([file]);
    if (!bytes) throw new Problem(409, `No checkpoint has the content of ${sanitizeLine(path, 200)}.`, "expired");
    return { mode: gitMode(isLink, mode), size, bytes };
  }

  async versionNow({ version }: ChangedFile): Promise<string> {
    return version;
  }

  protected async compare(file: ChangedFile, listing: Listing): Promise<FileDiff> {
    const read = (side: Side): Promise<Content | undefined> => this.content(file, listing, side, MAX_DIFF_BYTES);
    return diffContents(this.tools.highlighter, file.path, await read("before"), await read("after"));
  }

  #versionOf({ from, before, after }: TurnFile): string {
    return versionOf(this.tools.versionKey, [from, JSON.stringify([before, after])]);
  }

  async #count(files: TurnFile[]): Promise<void> {
    let room = MAX_COUNTED_BYTES;
    const small = files
      .flatMap(({ before, after }) => [before ?? [], after ?? []].flat())
      .filter(({ size }) => {
        if (size <= MAX_DIFF_BYTES) room -= size;
        return size <= MAX_DIFF_BYTES && room >= 0;
      });
    const read = await rewindOf(this.#services.offers).read(small);
    const bytes = new Map<CheckpointedFile | undefined, Buffer | undefined>(small.map((file, at) => [file, read[at]]));
    for (const file of files) {
      const isRead = [file.before, file.after].every((side) => !side || bytes.get(side));
      this.#counts.set(
        this.#versionOf(file),
        isRead ? countChanges(bytes.get(file.before), bytes.get(file.after)) : {},
      );
    }
  }
}

function rewindOf({ rewind }: Offers): NonNullable<Offers["rewind"]> {
  if (rewind) return rewind;
  throw new Problem(409, "A turn's changes come from the checkpoints of the rewind extension, which is off.");
}

/** A file that went and one that came with the same content are one. */
function withRenames(files: TurnFile[]): TurnFile[] {
  const gone = Map.groupBy(
    files.filter(({ before, after }) => !after && before?.content && before.size > 0),
    ({ before }) => before?.content,
  );
  const paired = files.map((file): TurnFile => {
    const was = file.before ? undefined : gone.get(file.after?.content)?.shift();
    return was ? { ...file, from: was.path, before: was.before } : file;
  });
  const sources = new Set(paired.map(({ from }) => from));
  return paired.filter(({ path }) => !sources.has(path));
}
