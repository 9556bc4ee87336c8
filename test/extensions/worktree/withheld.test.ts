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

async function share(repo) {
  const pi = await startIn(repo);
  const owner = client(/http\S+/.exec(await pi.say("/diff"))[0]);
  const said = await pi.say("/diff share 127.0.0.1");
  return { owner, said, link: client(/http\S+/.exec(said)[0]) };
}

function withCrypt() {
  const repo = makeRepo();
  repo.git("crypt", "init");
  const attributes = "secret/** filter=git-crypt diff=git-crypt\n";
  repo.commit(repo.cwd, {
    ".gitattributes": attributes,
    "secret/old.txt": "plain-one, as it was committed\n",
    "secret/moved.txt": "plain-m\n",
  });
  return repo;
}

test("the owner reads a git-crypt file's lines, and a reviewer gets none until the owner shows them", async () => {
  const repo = withCrypt();
  put(repo.cwd, {
    "secret/old.txt": "plain-two, as it is on the disk\n",
    "secret/new.txt": "plain-new\n",
    "open.txt": "open\n",
  });
  const { owner, said, link } = await share(repo);
  expect(said).toContain("as possible secrets: secret/new.txt, secret/old.txt.");
  const { diff, version } = await owner.get("file?path=secret/old.txt");
  expect(diff.hunks.flat().map(({ kind, html }) => [kind, html.replace(/<.*?>/g, "")])).toEqual([
    ["removed", "plain-one, as it was committed"],
    ["added", "plain-two, as it is on the disk"],
  ]);
  for (const path of ["secret/old.txt", "secret/new.txt"]) {
    await owner.post("comments", { path, start: 1, text: "Look" });
    expect((await link.get(`file?path=${path}`)).status).toBe(403);
  }
  expect((await link.get("file?path=open.txt")).status).toBe(200);
  repo.git("clean", "-fq", "secret");
  expect(JSON.stringify(await owner.state())).toContain("plain-new");
  expect(JSON.stringify(await link.state())).not.toContain("plain-");
  await owner.post("share/file", { path: "secret/old.txt", version });
  expect((await link.get("file?path=secret/old.txt")).diff).toEqual(diff);
  put(repo.cwd, { "secret/moved.txt": "short\n" });
  expect((await owner.get("file?path=secret/moved.txt")).diff.hunks).not.toEqual([]);
});

test("a file is withheld by its old path too, and by an attribute that the change takes away", async () => {
  const repo = withCrypt();
  repo.git("mv", "secret/moved.txt", "moved.txt");
  const first = await share(repo);
  const before = await first.link.state();
  // Only one Pi at a time serves a review's links.
  await first.owner.post("share/stop");
  expect(before.files.filter(({ withheld }) => !withheld)).toEqual([]);
  repo.git("reset", "--hard");
  put(repo.cwd, {
    ".gitattributes": "",
    "secret/old.txt": "plain-two, as it is on the disk\n",
    "secret/new.txt": "plain-new\n",
  });
  const { link } = await share(repo);
  const { files } = await link.state();
  expect(files.filter(({ withheld }) => !withheld).map(({ path }) => path)).toEqual([".gitattributes"]);
  for (const { path, withheld } of files)
    expect((await link.get(`file?path=${path}`)).status).toBe(withheld ? 403 : 200);
});

test("so are the files of other filters that encrypt, and of no other filter", async () => {
  const encrypting = ["age", "crypt", "crypt-work", "git-agecrypt", "git-crypt-team", "sops"];
  const filters = [...encrypting, "image", "nbstripout"];
  const repo = makeRepo({ ".gitattributes": filters.map((name) => `${name}.txt filter=${name}\n`).join("") });
  for (const name of filters) put(repo.cwd, { [`${name}.txt`]: "words\n" });
  const { files } = await (await share(repo)).link.state();
  expect(files.flatMap(({ path, withheld }) => (withheld ? path.slice(0, -4) : [])).sort()).toEqual(encrypting);
});

test("a reviewer is not shown what a model says about a withheld file, wherever it says it", async () => {
  const repo = makeRepo({ ".gitignore": "" });
  put(repo.cwd, { ".env": "DB=plain-words\n", "a.ts": "process.env.DB\n" });
  const pi = await startIn(repo);
  const owner = client(/http\S+/.exec(await pi.say("/diff"))[0]);
  const link = await owner.link();
  const answers = [
    [{ path: ".env", start: 1 }, "It says plain-words."],
    [{}, "In `.env`, DB is plain-words."],
    [{ path: "a.ts" }, "It reads process.env, as .env.example has it."],
  ];
  for (const [place, text] of answers) {
    const { id } = await owner.post("comments", { ...place, text: "What?" });
    await pi.use("plan", { action: "reply", comment: id, text });
  }
  const said = async (who) => JSON.stringify((await who.state()).comments);
  expect((await said(owner)).match(/plain-words/g).length).toBeGreaterThan(2);
  expect(await said(link)).not.toContain("plain-words");
  expect(await said(link)).toContain("It reads process.env");
});
