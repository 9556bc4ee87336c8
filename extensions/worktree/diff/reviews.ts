import { statSync } from "node:fs";
import { join } from "node:path";
import { Highlighter } from "../../../lib/changes/highlighter.ts";
import { gitReader } from "../../../lib/changes/reader.ts";
import { ownLink } from "../../../lib/http/own-link.ts";
import { ownAddress } from "../../../lib/http/share.ts";
import { Problem } from "../../../lib/input/problem.ts";
import { Comments } from "../../../lib/review/comments.ts";
import { openComments } from "../../../lib/review/feedback.ts";
import { reviewSchema } from "../../../lib/review/schema.ts";
import { type ServedReview, serveReview } from "../../../lib/review/serve.ts";
import { shareInTerminal } from "../../../lib/review/share-command.ts";
import { serial } from "../../../lib/runtime/serial.ts";
import type { Store } from "../../../lib/store/store.ts";
import { count, sanitizeLine } from "../../../lib/text/format.ts";
import type { Position } from "../position.ts";
import { chosenTree, readRepository, some, typed } from "../repository.ts";
import { Anchors, diffSchema } from "./anchors.ts";
import { baseOf } from "./base.ts";
import { Comparison } from "./comparison.ts";
import { DiffReview } from "./review.ts";
import { diffRoutes } from "./routes.ts";
import { Withheld } from "./withheld.ts";

type Served = ServedReview & { review: DiffReview; withheld: Withheld };

/** The diff reviews that this Pi is serving: one for each checkout, branch and base. */
export class Reviews {
  readonly #position: Position;
  readonly #anchors: Anchors;
  readonly #comments: Store;
  readonly #highlighter = new Highlighter();
  readonly #served = new Map<string, Served>();
  readonly #inTurn = serial();
  /** The one that was last opened from where the conversation is now. */
  #last: Served | undefined;

  static async open(position: Position): Promise<Reviews> {
    const { stores } = position.extension;
    return new Reviews(position, new Anchors(await stores.open(diffSchema)), await stores.open(reviewSchema));
  }

  private constructor(position: Position, anchors: Anchors, comments: Store) {
    this.#position = position;
    this.#anchors = anchors;
    this.#comments = comments;
    position.extension.session.onEnd(() => this.#highlighter.close());
    position.extension.session.onMove(() => {
      this.#last = undefined;
    });
    position.openComments = (dir) =>
      [...this.#served.values()]
        .flatMap(({ review }) => (review.comparison.dir === dir ? review.open() : []))
        .filter(({ sent }) => !sent).length;
    position.onRemoved = (dir) => {
      for (const { review } of this.#served.values()) if (review.comparison.dir === dir) review.mount?.close("removed");
    };
  }

  /** `/diff`. */
  async run(argument: string): Promise<void> {
    const { diffCommand, extension } = this.#position;
    const { remote, notices } = extension;
    const [word, address, extra] = argument.split(/\s+/);
    if (extra || (address && word !== "share"))
      throw new Problem(400, `Give one base at most. See ${diffCommand} help.`);
    if (word?.startsWith("-") || word?.includes("..")) {
      throw new Problem(
        400,
        `${diffCommand} compares all the files as they are now with one base, as in ${diffCommand} main.`,
      );
    }
    if (word === "unshare") {
      const stopped = [...this.#served.values()].filter(({ sharing }) => sharing.stop());
      return notices.notify(stopped.length > 0 ? "Sharing is off, and every link is revoked." : "Nothing is shared.");
    }
    if (word !== "share") return this.show(undefined, word || undefined);
    remote.assertLocalTurn();
    const given = address && ownAddress(address);
    const { review, sharing, withheld } = this.#last?.review.mount
      ? this.#last
      : await this.#serve(undefined, undefined);
    const { branch = "this checkout", base } = review.comparison;
    const title = sanitizeLine(`the changes ${branch === base.label ? "" : `of ${branch} `}against ${base.label}`);
    const files = await withheld.marked((await review.comparison.list().catch(() => undefined))?.files ?? []);
    const kept = files.flatMap(({ path, withheld }) => (withheld ? path : []));
    const note = kept.length > 0 ? `Withheld from reviewers, as possible secrets: ${some(kept, 10)}.` : "";
    await shareInTerminal(extension, sharing, given, { command: diffCommand, subject: "diff", title, note });
  }

  /** Opens the review of the named worktree, or of the conversation's own checkout. */
  async show(name: string | undefined, base?: string): Promise<void> {
    const { notices, server } = this.#position.extension;
    const { review, url } = await this.#serve(name, base);
    const { files, unlisted } = await review.comparison.list();
    const changed = files.length > 0 ? count(files.length + unlisted, "changed file") : "No changes yet";
    notices.notify(ownLink(sanitizeLine(`${changed} against ${review.comparison.base.label}`), url));
    if (review.mount) await (await server()).show(review.mount);
  }

  async url(): Promise<string> {
    const { review, url } = await this.#serve(undefined, undefined);
    review.mount?.expectOwner();
    return url;
  }

  #serve(name: string | undefined, given: string | undefined): Promise<Served> {
    return this.#inTurn(async () => {
      const position = this.#position;
      position.extension.remote.assertLocalTurn();
      const repository = await readRepository(position);
      const here = [repository.main, ...repository.trees].find((each) => each?.dir === position.top);
      const { dir, branch } = (!name && here) || chosenTree(repository, position, name);
      const base = await baseOf(repository, dir, given);
      // A worktree that is made again under an old name starts with no comments.
      const admin = repository.trees.find((each) => each.dir === dir)?.admin;
      const made = admin ? [statSync(join(admin, "commondir")).mtimeMs] : [];
      const subject = JSON.stringify([dir, branch, base.label, ...made]);
      const command = name
        ? `${position.command.name} review ${typed(name)}`
        : `${position.diffCommand} ${given ?? ""}`.trim();
      const comparison = (): Comparison =>
        new Comparison(gitReader(position.extension.offers, dir), this.#highlighter, branch, base);
      const served =
        this.#served.get(subject) ?? (await this.#mount(await this.#resume(subject, comparison()), subject, command));
      // What was committed since must not leave a review that is still going on.
      if (served.review.open().length === 0) served.review.comparison.rebase(base);
      served.review.changed();
      this.#served.set(subject, served);
      this.#last = served;
      return served;
    });
  }

  /** The last review goes on while it has a comment on a file that is still changed, or an open one that is unsent. */
  async #resume(subject: string, comparison: Comparison): Promise<DiffReview> {
    const reviewOf = (id: string): DiffReview =>
      new DiffReview(id, new Comments(this.#comments, id), this.#anchors, comparison);
    const last = reviewOf(this.#anchors.latest(subject) ?? this.#anchors.begin(subject));
    if (last.comments.list().length === 0) return last;
    const listing = await comparison.list();
    const comments = await last.placed(listing);
    const isCurrent = ({ path }: { path: string | null }): boolean => listing.files.some((file) => file.path === path);
    const goesOn = comments.some(isCurrent) || openComments(comments).some(({ sent }) => !sent);
    return goesOn ? last : reviewOf(this.#anchors.begin(subject));
  }

  async #mount(review: DiffReview, subject: string, command: string): Promise<Served> {
    const { comparison } = review;
    const withheld = new Withheld(this.#position.extension, review);
    const served = await serveReview(this.#position.extension, review, {
      name: "worktree",
      page: { dir: "worktree/diff/page", title: "Diff review" },
      command,
      routes: (sharing) => diffRoutes(this.#position, review, withheld, sharing, command),
      onPresence: () => comparison.watch(review.mount?.streams.count() ? () => review.changed() : undefined),
      onClose: () => {
        comparison.watch(undefined);
        this.#served.delete(subject);
      },
    });
    return { ...served, review, withheld };
  }
}
