import { join } from "node:path";
import { expect, test } from "vitest";
import { Comments } from "../../../lib/review/comments.ts";
import { reviewSchema } from "../../../lib/review/schema.ts";
import { Store } from "../../../lib/store/store.ts";
import { defer } from "../../support/cleanup.ts";
import { makeScratch } from "../../support/scratch.ts";

test("a link may post 500 comments, deleted ones counted, and the owner is not limited", () => {
  const store = Store.open(join(makeScratch({ git: false }).root, "state.db"), reviewSchema, expect.unreachable);
  defer(() => store.close());
  const comments = new Comments(store, "review");
  const [link, owner] = [
    { id: "a", role: "reviewer" },
    { id: "owner", role: "owner" },
  ];
  const post = (author) => comments.add(author, { kind: "comment", text: "x", revision: 1, name: "A" });
  for (let posted = 0; posted < 500; posted++) {
    comments.delete(link, post(link).id);
    post(owner);
  }
  expect(() => post(link)).toThrow(/may post 500 comments/);
  expect(post(owner).author).toBe("Owner");
});
