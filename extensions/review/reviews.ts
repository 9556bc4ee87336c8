import { basename, relative } from "node:path";
import { isUnder, realLocation } from "../../lib/fs/path.ts";
import { typedPath } from "../../lib/fs/tool-path.ts";
import { ownLink } from "../../lib/http/own-link.ts";
import type { Needs } from "../../lib/hub/extension.ts";
import { Problem } from "../../lib/input/problem.ts";
import { workspaceOf } from "../../lib/project/workspace.ts";
import type { ReviewRegistry, ServedReview, Subject } from "../../lib/review/registry.ts";
import { isShareWord } from "../../lib/review/share/word.ts";
import { sanitizeLine } from "../../lib/text/format.ts";
import { type Document, Documents } from "./documents.ts";
import { DocumentReview } from "./review.ts";
import { documentRoutes } from "./routes.ts";
import { schema } from "./schema.ts";
import { type Content, lastAnswer, readDocument } from "./source.ts";

type Services = Needs<"session" | "notices" | "offers" | "stores" | "remote">;

/** `/review`. There is one review for each file, and one for each answer. */
export class DocumentReviews {
  readonly #services: Services;
  readonly #command: string;
  readonly #registry: ReviewRegistry;
  readonly #documents: Documents;
  readonly #subject: Subject<DocumentReview>;
  readonly #reviews = new Map<string, DocumentReview>();
  /** The one that the person last opened here, which is the one that their commands mean. */
  #opened: DocumentReview | undefined;

  constructor(services: Services, command: string, registry: ReviewRegistry) {
    this.#services = services;
    this.#command = command;
    this.#registry = registry;
    this.#documents = new Documents(services.stores.open(schema));
    this.#subject = {
      mount: "review",
      page: { dir: "review/page", title: "Review" },
      routes: (review, page) => documentRoutes(services.offers, review, page),
      command: ({ document: { file } }) => (file ? `${command} ${this.#typed(file)}` : command),
      shareCommand: () => `${command} share`,
      onPresence: (review) => review.watchWhileServed(),
    };
  }

  async run(argument: string): Promise<void> {
    const [word, address, extra] = argument.split(/\s+/);
    if (argument === "unshare") return this.#registry.unshare(this.#subject);
    if (argument === "check") return this.#registry.check(this.#subject, await this.#latest());
    this.#services.remote.assertLocalTurn();
    if (word === "share" && !extra && (!address || isShareWord(address))) {
      const served = await this.#serve(await this.#latest());
      const { title, noun } = served.review;
      const request = { word: address, command: this.#command, subject: noun, title: `"${title}"` };
      return this.#registry.share(served, request);
    }
    const { cwd } = this.#services.session.ctx;
    const review =
      argument === ""
        ? await this.#latest()
        : await (argument === "last" ? this.#openAnswer() : this.#openFile(realLocation(typedPath(argument, cwd))));
    const served = await this.#serve(review);
    this.#services.notices.notify(ownLink(`Review "${review.title}"`, served.url));
    await this.#registry.show(served);
  }

  async #serve(review: DocumentReview): Promise<ServedReview<DocumentReview>> {
    const served = await this.#registry.serve(this.#subject, review);
    review.watchWhileServed();
    return served;
  }

  async #latest(): Promise<DocumentReview> {
    const document = this.#opened?.document ?? this.#documents.latest();
    const how = `${this.#command} <file> opens a document, and ${this.#command} last the agent's last answer.`;
    if (!document) throw new Problem(404, `Nothing has been reviewed here yet. ${how}`);
    return this.#open(document, document.file ? await readDocument(document.file) : undefined);
  }

  async #openFile(file: string): Promise<DocumentReview> {
    const { session, offers } = this.#services;
    const content = await readDocument(file);
    const { top } = workspaceOf(session.ctx.cwd);
    const inner = isUnder(top, file) ? relative(top, file) : undefined;
    const key = JSON.stringify(inner ? [offers.worktree?.current()?.name ?? "", inner] : [file]);
    // Reviewers see the title, and need not learn the owner's folders.
    return this.#open({ key, title: sanitizeLine(inner ?? basename(file), 200), file, form: content.form }, content);
  }

  #openAnswer(): Promise<DocumentReview> {
    const answer = lastAnswer(this.#services.session.ctx.sessionManager.getBranch());
    if (!answer) throw new Problem(404, "The agent has not answered in this conversation yet.");
    const { entry, text } = answer;
    const title = sanitizeLine(/[^\s#>*`_-].*/.exec(text)?.[0].replace(/[*`]/g, "") ?? "An answer", 60);
    const key = JSON.stringify(["answer", entry.id, entry.timestamp]);
    return this.#open({ key, title, file: null, form: "markdown" }, { text, form: "markdown" });
  }

  async #open(wanted: Omit<Document, "id">, content: Content | undefined): Promise<DocumentReview> {
    const document = this.#documents.open(wanted);
    const { id } = document;
    const review = this.#reviews.get(id) ?? new DocumentReview(this.#registry.recordsOf(id), this.#documents, document);
    this.#reviews.set(id, review);
    review.document = document;
    if (content) await review.update(content);
    this.#opened = review;
    return review;
  }

  /** As the person would type it. */
  #typed(file: string): string {
    const cwd = realLocation(this.#services.session.ctx.cwd);
    const path = isUnder(cwd, file) ? relative(cwd, file) : file;
    return sanitizeLine(/^(?:last|check|help|(?:un)?share)$/.test(path) ? `./${path}` : path);
  }
}
