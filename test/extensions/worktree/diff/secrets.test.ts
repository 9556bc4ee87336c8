import { join } from "node:path";
import { expect, test } from "vitest";
import { until } from "../../../support/wait.ts";
import { diffOf, fileIn, makeRepo, put, review, startIn, TOKEN } from "./support.ts";

test("a link gets no finding that names a private file outside the diff, and keeps a shown file across a restart", async () => {
  const repo = makeRepo({ ".gitignore": ".env\n*.log\n*.conf\n", "old.ts": `use("${TOKEN}");\n`, "site.pem": "p\n" });
  put(repo.cwd, { ".env": "A=1\n", "local.conf": "b\n", "my notes.conf": "c\n", "a.ts": "a\n", "new.key": "k\n" });
  const pi = await startIn(repo);
  let owner = await review(pi);
  const link = await owner.link();
  const hidden = [
    { path: ".env", line: 1, text: "plain-1" },
    { path: "gone.conf", text: "plain-2" },
    { path: "a.ts", line: 1, text: "It is plain-3 in local.conf." },
    { text: `${join(repo.cwd, "local.conf")}:1 has plain-4` },
    { text: "`my notes.conf` has plain-5" },
    { path: "old.ts", text: "plain-6" },
    { path: "site.pem", text: "plain-7" },
  ];
  const harmless =
    "README.md and/or src/a.txt: console.log shows process.env, event.key and a secret. See https://x.test/a";
  pi.model.child("Review the changes", [JSON.stringify([...hidden, { text: harmless }])]);
  await pi.say("/diff check");
  await until(async () => (await owner.state()).agent.check.state === "done");
  const texts = async (who) => (await who.state()).comments.map(({ text }) => text);
  expect((await texts(owner)).join().match(/plain-/g)).toHaveLength(hidden.length);
  expect(await texts(link)).toEqual([...hidden.map(() => expect.stringContaining("only the owner")), harmless]);
  expect(JSON.stringify(await link.state())).not.toContain("plain-");

  await owner.post("share/file", await fileIn(owner, "new.key"));
  await pi.stop("SIGKILL");
  owner = await review(await startIn(repo));
  await owner.post("share/resume");
  expect((await diffOf(link, "new.key")).status).toBe(200);
  put(repo.cwd, { "new.key": "other\n" });
  expect((await diffOf(link, "new.key")).status).toBe(403);
});
