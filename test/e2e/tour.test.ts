import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkout } from "../../scripts/paths.js";
import { call } from "../support/model.ts";
import { isolatedEnv, setUpPi } from "../support/pi-setup.ts";
import { runProcess, startProcess } from "../support/process.ts";
import { makeScratch } from "../support/scratch.ts";
import { openTerminal } from "../support/terminal.ts";
import { until } from "../support/wait.ts";

const START = join(checkout, "scripts", "start.js");
const REVIEW_URL = /http:\/\/[\w.:]+\/plan\/[\w-]+\//;

/** A person with no credentials, and a temporary folder of their own in which the tour can be watched. */
function makeVisitor() {
  const scratch = makeScratch({ git: false });
  const temp = join(scratch.root, "tmp");
  mkdirSync(temp);
  const tours = () => readdirSync(temp).filter((name) => name.startsWith("belay-tour-"));
  return {
    options: { cwd: scratch.cwd, env: { ...isolatedEnv(scratch), TMPDIR: temp } },
    tours,
    sample: (path) => join(temp, tours()[0], "invoices", path),
  };
}

function reviewAt(url) {
  const state = async () => (await fetch(`${url}state`)).json();
  return {
    async post(route, body) {
      const headers = { "content-type": "application/json" };
      const response = await fetch(url + route, { method: "POST", headers, body: JSON.stringify(body) });
      expect(response.status, await response.text()).toBe(200);
    },
    revision: (number) => until(async () => [await state()].find(({ revision }) => revision === number), "a revision"),
  };
}

test("the tour plans, revises twice and does the work in a real terminal", { timeout: 120_000 }, async () => {
  const { options, sample, tours } = makeVisitor();
  const terminal = openTerminal([process.execPath, START, "--no-browser"], { ...options, rows: 200 });
  const planned = await terminal.waitFor(REVIEW_URL);
  expect(planned).toContain("Tour: a scripted model");
  expect(planned).toContain("(scripted)");
  expect(planned.match(/Refused:/g)).toHaveLength(1);
  expect(existsSync(sample("src/cache.js"))).toBe(false);

  const review = reviewAt(planned.match(REVIEW_URL)[0]);
  await review.post("comments", { text: "Too long?", quote: "lives for 60 seconds" });
  await review.post("comments", { text: "Who owns this?" });
  await review.post("request-changes", {});
  const second = await review.revision(2);
  const replies = second.comments.filter(({ role }) => role === "agent");
  expect(replies).toMatchObject(["c1", "c2"].map((parent) => ({ parent, text: expect.stringContaining("scripted") })));

  await review.post("request-changes", { note: "Once more.", comments: [] });
  expect((await review.revision(3)).markdown).toContain("Round 2");

  await terminal.waitFor("(revision 3)");
  terminal.type("what is the weather?");
  terminal.keys("Enter");
  await terminal.waitFor("This model is scripted");

  await review.post("approve", {});
  expect(await terminal.waitFor("The tour ends here")).toContain("The tests pass");
  expect(readFileSync(sample("src/pricer.js"), "utf8")).toContain("await rateOf(");
  const tested = await runProcess(process.execPath, ["--test", "--test-reporter=tap"], { ...options, cwd: sample("") });
  expect(tested).toMatchObject({ code: 0, stdout: expect.stringContaining("# pass 5") });

  terminal.keys("C-d");
  await terminal.waitFor(terminal.hasExited);
  expect(terminal.screen()).not.toContain("To resume");
  expect(tours()).toEqual([]);
});

test("without a terminal the tour prints a transcript, and finishes in a fresh conversation", async () => {
  const { options, tours } = makeVisitor();
  const { child, output } = startProcess(process.execPath, [START, "--no-browser"], options);
  const shown = () => `the tour, which printed:\n${output.stdout}${output.stderr}`;
  const [url] = await until(() => output.stdout.match(REVIEW_URL), shown);
  await reviewAt(url).post("approve", { clearContext: true });
  await until(() => child.exitCode !== null, shown);

  expect({ code: child.exitCode, stderr: output.stderr }).toEqual({ code: 0, stderr: "" });
  expect(output.stdout.match(/(?<=plan step )\d(?= done)/g)).toEqual(["1", "2", "3", "4"]);
  // The transcript indents the result of every call that failed.
  expect(output.stdout.match(/^ {4}\S+/gm)).toEqual(["    Refused:"]);
  expect(tours()).toEqual([]);
});

test("--tour starts the tour despite credentials, and a signal ends it cleanly", async () => {
  const { options, tours } = makeVisitor();
  const { env, model } = await setUpPi({ packages: [] });
  const start = [START, "--tour", "--no-browser"];
  const tour = startProcess(process.execPath, start, { ...options, env: { ...env, TMPDIR: options.env.TMPDIR } });
  const [url] = await until(() => tour.output.stdout.match(REVIEW_URL), "the review");
  await tour.stop("SIGTERM");
  expect(model.requests).toEqual([]);
  expect(tours()).toEqual([]);
  await expect(fetch(url)).rejects.toThrow();
});

test("with credentials, npm start runs Pi with the pack where the person is, in their own environment", async () => {
  const { scratch, env, model } = await setUpPi({ packages: [] });
  writeFileSync(join(scratch.cwd, "here"), "");
  model.steps.push(
    call("bash", {
      command: 'ls here; env | grep -c -e ^npm_lifecycle -e ^npm_config_prefix -e "node_modules/.bin"; true',
    }),
    "Hello.",
  );
  const npmStart = (...args) => ["--prefix", checkout, "--silent", "--no-update-notifier", "start", "--", ...args];
  const options = { cwd: scratch.cwd, env };

  expect(await runProcess("npm", npmStart("--print", "look"), options)).toMatchObject({ code: 0, stdout: "Hello.\n" });
  expect(model.requests.at(-1)).toMatchObject({ tools: expect.arrayContaining(["plan"]), toolResults: ["here\n0\n"] });

  const terminal = openTerminal(["npm", ...npmStart()], options);
  expect(await terminal.waitFor(/\bscript\b/)).not.toContain("Tour:");
});
