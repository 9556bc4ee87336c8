import { join } from "node:path";
import { Problem } from "../../lib/problem.ts";
import { serial } from "../../lib/serial.ts";
import type { Store } from "../../lib/store.ts";
import { isUndecided, type Mode } from "./mode.ts";
import { cleanPlan, createPlanFile, plansDir, readPlanFile, writePlanFile } from "./plan-file.ts";
import { Plans } from "./plans.ts";
import { Comments } from "./review/comments.ts";
import { Review } from "./review/review.ts";
import { Sharing } from "./review/sharing.ts";
import { reviewRoutes } from "./routes.ts";
import { schema } from "./schema.ts";
import { titleOf } from "./steps.ts";

export interface ServedReview {
  url: string;
  sharing: Sharing;
}

/** The repository's plans as this Pi session works on them: the one being written, and the pages being served. */
export class Desk {
  readonly plans: Plans;
  readonly #mode: Mode;
  readonly #store: Store;
  readonly #dir: string;
  readonly #reviews = new Map<string, Review>();
  readonly #served = new Map<Review, ServedReview>();
  readonly #inTurn = serial();
  /** The review that the person last opened, which is the one that their commands mean. */
  #opened: Review | undefined;
  /** What `plan write` last saved, which the next one may replace without a trace. */
  #written: string | undefined;

  static async open(mode: Mode): Promise<Desk> {
    const { hub } = mode;
    return new Desk(mode, await hub.openStore(schema), plansDir(hub.agentDir, (await hub.root()).repo));
  }

  private constructor(mode: Mode, store: Store, dir: string) {
    this.#mode = mode;
    this.#store = store;
    this.#dir = dir;
    this.plans = new Plans(store);
  }

  review(id: string): Review {
    const review = this.#reviews.get(id) ?? new Review(id, this.plans, new Comments(this.#store, id));
    this.#reviews.set(id, review);
    return review;
  }

  /** The review of this conversation's plan. */
  own(): Review | undefined {
    const { plan } = this.#mode.state;
    return plan && this.review(this.plans.ensure(plan.file, "Untitled plan", plan.id).id);
  }

  /** Takes over a decision that this conversation has not heard of: another Pi's, or one on another branch. */
  followStore(): void {
    const { state, hub, command } = this.#mode;
    const stored = this.own()?.plan;
    if (!state.plan || !stored || state.waiting || !isUndecided(state.plan.status)) return;
    if (stored.status !== "approved" && stored.status !== "cancelled") return;
    this.#mode.update({ plan: { ...state.plan, status: stored.status } });
    const still = state.planning ? ` Plan mode is still on here; ${command.name} leaves it.` : "";
    hub.notify(`"${stored.title}" was ${stored.status} outside this conversation.${still}`);
  }

  /** What a decision typed in the terminal is about: the page that is open, or else this conversation's plan. */
  inView(): Review | undefined {
    return this.#opened?.mount ? this.#opened : this.own();
  }

  /** Saves this conversation's plan and returns its file. */
  async write(content: string): Promise<string> {
    const markdown = cleanPlan(content);
    const title = titleOf(markdown);
    const own = this.own();
    if (own) await this.#keepUnsubmitted(own, markdown);
    const known = own?.plan;
    const file = known?.file ?? createPlanFile(this.#dir, title);
    writePlanFile(file, markdown);
    this.#written = markdown;
    if (!known) this.#mode.update({ plan: { id: this.plans.ensure(file, title).id, file, status: "draft" } });
    else if (known.status === "draft") this.plans.update(known.id, { title });
    return file;
  }

  /** Serves the review's page, if it is not being served. */
  serve(review: Review): Promise<ServedReview> {
    return this.#inTurn(async () => {
      this.#opened = review;
      const served = this.#served.get(review) ?? (await this.#mount(review));
      this.#served.set(review, served);
      return served;
    });
  }

  /** Serves the page, opens it in the browser, and returns its URL for the person. */
  async show(review: Review): Promise<string> {
    const { url } = await this.serve(review);
    if (review.mount) await (await this.#mode.hub.server()).show(review.mount);
    return url;
  }

  /** Returns whether anything was shared. */
  stopSharing(): boolean {
    return [...this.#served.values()].filter(({ sharing }) => sharing.stop()).length > 0;
  }

  /** An edit made by hand exists only in the file, which is about to be replaced. */
  async #keepUnsubmitted(review: Review, next: string): Promise<void> {
    const latest = this.plans.revision(review.id);
    if (!latest) return;
    let current: string;
    try {
      current = readPlanFile(review.plan.file);
    } catch {
      // Gone, empty or no text: there is nothing to keep.
      return;
    }
    if ([latest.markdown, this.#written, next].includes(current)) return;
    const number = await review.keep(current);
    this.#mode.hub.notify(`The agent is rewriting the plan. The edits in its file are kept as revision ${number}.`);
  }

  async #mount(review: Review): Promise<ServedReview> {
    const { hub, command } = this.#mode;
    if (!hub.ctx.hasUI)
      throw new Problem(409, `A review needs a Pi that stays open. Run pi here, then ${command.name} review.`);
    const server = await hub.server();
    const sharing = new Sharing(hub, server, review);
    review.mount = await server.mount({
      name: "plan",
      methods: ["GET", "HEAD", "POST"],
      page: { dir: join(import.meta.dirname, "page"), title: "Plan review" },
      ...reviewRoutes(this.#mode, review, sharing),
      onPresence: () => sharing.changed(),
      onClose: (reason) => {
        review.mount = undefined;
        this.#served.delete(review);
        if (reason === "idle")
          hub.notify(`The review page closed after its last tab. ${command.name} review opens it again.`);
      },
    });
    return { url: review.mount.url, sharing };
  }
}
