import { expect, test } from "vitest";
import { openPage, seriousViolations } from "../../support/browser.ts";
import { button, client } from "../plan/review.ts";
import { makeRepo, put, startIn } from "./support.ts";

const TOKEN = `ghp_${"a1".repeat(18)}`;

test("a reviewer gets no line of a file with secrets, by its diff or by a quote, until the owner shows it", async () => {
  const repo = makeRepo({ ".gitignore": "", "old.ts": `const key = "${TOKEN}";\n`, "db.env": "A=plain-words\n" });
  repo.git("mv", "db.env", "db.txt");
  const changed = {
    ".env": "DB=plain-words\n",
    "new.ts": `use("${TOKEN}");\n`,
    "old.ts": "const key = env.KEY;\n",
    "hr/pay.csv": "plain-words\n",
  };
  put(repo.cwd, { ...changed, ".env.example": "DB=\n" });
  const pi = await startIn(repo, { config: { guard: { deny: { paths: ["hr"] } } } });
  const owner = client(/http\S+/.exec(await pi.say("/diff"))[0]);
  const said = await pi.say("/diff share 127.0.0.1");
  expect(said).toContain("Withheld from reviewers, as possible secrets: hr/pay.csv, .env, db.txt, new.ts.");
  const link = client(/http\S+/.exec(said)[0]);
  const diffOf = (who, path) => who.get(`file?${new URLSearchParams({ path })}`);

  for (const path of [...Object.keys(changed), "db.txt"]) {
    expect([path, (await diffOf(link, path)).status, (await diffOf(owner, path)).status]).toEqual([path, 403, 200]);
    for (const side of ["before", "after"])
      for (const who of [owner, link])
        await who.post("comments", { path, side, start: 1, text: "Look", name: "Colleague" });
  }
  expect((await diffOf(link, ".env.example")).status).toBe(200);
  expect((await owner.state()).files.filter(({ withheld }) => withheld)).toHaveLength(5);
  // The quotes outlive the secret, and the file.
  put(repo.cwd, { "new.ts": "use(env.KEY);\n" });
  repo.git("clean", "-fq", "hr");
  expect(JSON.stringify(await owner.state())).toMatch(/ghp_.*plain-words/);
  expect(JSON.stringify(await link.state())).not.toMatch(/ghp_|plain-words/);

  const [mine, theirs] = [await openPage(owner.url), await openPage(link.url)];
  const card = (page) => page.getByRole("region", { name: ".env", exact: true });
  await card(theirs).getByText("its lines are not shown").waitFor();
  const { version } = (await link.state()).files.find(({ path }) => path === ".env");
  expect((await link.post("share/file", { path: ".env", version })).status).toBe(403);
  expect([await seriousViolations(mine), await seriousViolations(theirs)]).toEqual([[], []]);
  await button(card(mine), "Show it to reviewers").click();
  await card(theirs).getByText("DB=plain-words").first().waitFor();
  put(repo.cwd, { ".env": "DB=other-words\n" });
  expect((await diffOf(link, ".env")).status).toBe(403);
});
