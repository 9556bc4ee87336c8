import { Comments } from "../../lib/review/comments.ts";
import { reviewSchema } from "../../lib/review/schema.ts";
import { type ServedReview, serveReview } from "../../lib/review/serve.ts";
import { serial } from "../../lib/runtime/serial.ts";
import type { Store } from "../../lib/store/store.ts";
import { isUndecided, type Mode } from "./mode.ts";
import { titleOf } from "./outline.ts";
import { cleanPlan, createPlanFile, plansDir, readPlanFile, writePlanFile } from "./plan-file.ts";
import { Plans } from "./plans.ts";
import { Review } from "./review/review.ts";
import { reviewRoutes } from "./routes.ts";
import { schema } from "./schema.ts";

/** The repository's plans as this Pi session works on them: the one being written, and the pages being served. */
export class PlanReviews {
  readonly plans: Plans;
  readonly #mode: Mode;
  readonly #comments: Store;
  readonly #dir: string;
  readonly #reviews = new Map<string, Review>();
  readonly #served = new Map<Review, ServedReview>();
  readonly #inTurn = serial();
  /** The review that the person last opened, which is the one that their commands mean. */
  #opened: Review | undefined;
  /** What `plan write` last saved, which the next one may replace without a trace. */
  #written: string | undefined;

  static async open(mode: Mode): Promise<PlanReviews> {
    const { session, project, stores } = mode.extension;
    const plans = new Plans(await stores.open(schema));
    return new PlanReviews(mode, plans, await stores.open(reviewSchema), plansDir(session.agentDir, project.repo));
  }

  private constructor(mode: Mode, plans: Plans, comments: Store, dir: string) {
    this.#mode = mode;
    this.#comments = comments;
    this.#dir = dir;
    this.plans = plans;
  }

  review(id: string): Review {
    const review = this.#reviews.get(id) ?? new Review(id, this.plans, new Comments(this.#comments, id));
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
    const { state, command } = this.#mode;
    const { notices } = this.#mode.extension;
    const stored = this.own()?.plan;
    if (!state.plan || !stored || state.waiting || !isUndecided(state.plan.status)) return;
    if (stored.status !== "approved" && stored.status !== "cancelled") return;
    this.#mode.update({ plan: { ...state.plan, status: stored.status } });
    const still = state.planning ? ` Plan mode is still on here; ${command.name} leaves it.` : "";
    notices.notify(`"${stored.title}" was ${stored.status} outside this conversation.${still}`);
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

  /** Saves another agent's plan, or the next text of its `known` one. */
  async writeForGuest(known: Review | undefined, content: string, guest: string): Promise<Review> {
    const markdown = cleanPlan(content);
    const title = titleOf(markdown);
    if (known) await this.#keepUnsubmitted(known, markdown);
    const file = known?.plan.file ?? createPlanFile(this.#dir, title);
    writePlanFile(file, markdown);
    return known ?? this.review(this.plans.ensure(file, title, undefined, guest).id);
  }

  /** A line for each plan that this Pi has put before the person, and that they have not decided on. */
  waiting(): string[] {
    const reviews = new Set([this.own(), ...this.#served.keys()]);
    return [...reviews].flatMap((review) => {
      const { status, title, guest } = review?.plan ?? {};
      return status === "pending"
        ? `The plan "${title}"${guest ? ` from ${guest}` : ""}: ${this.#mode.command.name} review`
        : [];
    });
  }

  guestsServed(): number {
    return [...this.#served.keys()].filter(({ plan }) => plan.guest).length;
  }

  /** Serves the review's page, if it is not being served. */
  serve(review: Review, { unasked = false } = {}): Promise<ServedReview> {
    return this.#inTurn(async () => {
      this.#mode.extension.remote.assertLocalTurn();
      // A guest's plan must not take the approval that the person is about to type for another.
      const current = unasked ? this.inView() : undefined;
      if (!current || !isUndecided(current.plan.status)) this.#opened = review;
      const served = this.#served.get(review) ?? (await this.#mount(review));
      this.#served.set(review, served);
      return served;
    });
  }

  /** Serves the page, opens it in the browser, and returns its URL for the person. */
  async show(review: Review, how: { unasked?: boolean } = {}): Promise<string> {
    const { url } = await this.serve(review, how);
    if (review.mount) await (await this.#mode.extension.server()).show(review.mount);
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
    this.#mode.extension.notices.notify(
      `The agent is rewriting the plan. The edits in its file are kept as revision ${number}.`,
    );
  }

  #mount(review: Review): Promise<ServedReview> {
    return serveReview(this.#mode.extension, review, {
      name: "plan",
      page: { dir: "plan/page", title: "Plan review" },
      command: `${this.#mode.command.name} review`,
      routes: (sharing) => reviewRoutes(this.#mode, review, sharing),
      onClose: () => this.#served.delete(review),
    });
  }
}
