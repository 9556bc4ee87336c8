import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkout } from "../../scripts/paths.js";
import { button, isClosed, PLAN, select, submit, write } from "../extensions/plan/review.ts";
import { opened, reply } from "../lib/review/subjects.ts";
import { openPage, seriousViolations } from "../support/browser.ts";
import { call } from "../support/model.ts";
import { startPi } from "../support/pi.ts";
import { makeScratch } from "../support/scratch.ts";

const CODE = "export function get(key: string) {\n  const hit = cache.get(key);\n  return hit;\n}\n";

/** A stand-in for a tunnel: a proxy on loopback that buffers event streams, and has the same address at each start. */
async function tunnelCommand(folder) {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const script = join(checkout, "test/lib/review/share/tunnel-stand-in.js");
  return `'${process.execPath}' '${script}' own '${folder}' {port} ${port}`;
}

test("a remote colleague asks, the agent answers, a check adds findings, Pi restarts, and all carry on: on the plan, then on the diff", {
  timeout: 300_000,
}, async () => {
  const scratch = makeScratch();
  const config = { share: { tunnel: await tunnelCommand(scratch.home) } };
  let pi = await startPi({ scratch, config });
  await pi.nextTurn([write(), submit()], () => pi.prompt("/plan add a cache"));
  const owner = await openPage(await pi.url(/\/plan\//));
  const colleague = await openPage("about:blank", { colorScheme: "dark" });
  const thread = (page, text) => page.locator(".thread", { hasText: text });

  /** The story on one review. `comment` starts the colleague's comment, and `place` is where the check's finding stands. */
  async function review({ noun, command, mount, comment, place }) {
    await button(owner, "Share").click();
    await owner.getByLabel("Address").selectOption("command");
    await button(owner, "Start tunnel").click();
    const link = await owner.getByLabel("Link", { exact: true }).inputValue();
    expect(new URL(link).hostname).toBe("tunnel.localhost");
    await owner.keyboard.press("Escape");

    await colleague.goto(link);
    await comment();
    await colleague.keyboard.type("Why **this** way?");
    await colleague.getByLabel("Your name").first().fill("Colleague");
    const requests = pi.model.requests.length;
    await colleague.keyboard.press("Enter");
    await thread(owner, "Why this way?").locator("strong").waitFor();
    await thread(colleague, "Why this way?").waitFor();
    for (const name of ["Ask", "Ask agent", "Check", "Share"]) expect(await button(colleague, name).count()).toBe(0);
    expect(pi.model.requests).toHaveLength(requests);

    const answer = ({ userMessages }) => reply(/## Thread (\w+)/.exec(userMessages.at(-1))[1], "It is the simplest.");
    const asked = await pi.nextTurn([answer], () => button(thread(owner, "Why this way?"), "Ask").click());
    expect(asked.requests[0].userMessages.at(-1)).toContain(
      '<outside source="colleague Colleague">\nWhy **this** way?',
    );
    await colleague.getByText("It is the simplest.").waitFor();

    pi.model.child(`beside the ${noun}`, [
      `\`\`\`json\n${JSON.stringify([{ ...place, text: "Nothing expires." }])}\n\`\`\``,
    ]);
    await button(owner, "Check").click();
    for (const page of [owner, colleague]) await thread(page, "Nothing expires.").getByText("Reviewer agent").waitFor();

    await button(thread(owner, "Nothing expires."), "Reply").click();
    await owner.keyboard.type("Half a thought");
    await expect.poll(async () => (await fetch(`${owner.url()}drafts`)).text()).toContain("Half a thought");
    await pi.stop("SIGKILL");
    await colleague.getByText("The owner's Pi is away").waitFor();
    await button(thread(colleague, "Why this way?"), "Reply").click();
    await colleague.keyboard.type("Typed while Pi was away");

    await isClosed(link.replace("tunnel.localhost", "127.0.0.1"));
    pi = await startPi({ scratch, config, args: ["--continue"] });
    await owner.goto((await opened(pi, command, mount)).url);
    expect(await thread(owner, "Nothing expires.").getByRole("textbox").inputValue()).toBe("Half a thought");
    await owner
      .getByRole("status")
      .filter({ hasText: "Colleague" })
      .filter({ has: button(owner, "Resume sharing") })
      .waitFor();
    expect(await seriousViolations(owner)).toEqual([]);
    await button(owner, "Resume sharing").click();
    await colleague.getByText("The owner's Pi is away").waitFor({ state: "detached" });
    await colleague.keyboard.press("Enter");
    await owner.getByText("Typed while Pi was away").waitFor();
    await button(colleague, "Sign off").click();
    await button(colleague, "Looks good").click();
    await owner.getByText("Colleague: looks good").waitFor();
    await button(thread(owner, "Nothing expires."), "Discard").click();
    for (const page of [owner, colleague]) expect(await seriousViolations(page)).toEqual([]);
  }

  await review({
    noun: "plan",
    command: "/plan review",
    mount: "plan",
    place: { quote: "the last 100 results" },
    comment: async () => {
      await colleague.locator(".prose h1").waitFor();
      await select(colleague, "five minutes");
      await colleague.keyboard.press("c");
    },
  });
  await button(owner, "Request changes").click();
  const revising = await pi.nextTurn([write(`${PLAN}- [ ] Entries expire\n`), submit()], () =>
    button(owner, "Send to the agent").click(),
  );
  expect(revising.requests[0].userMessages.at(-1)).toMatch(
    /Typed while Pi was away.*> the last 100 results.*Nothing expires/s,
  );
  await colleague.getByText("Colleague: looks good, before the last change").waitFor();
  await owner.getByText("Revision 2 has arrived").waitFor();
  await button(owner, "Approve").click();
  await pi.nextTurn([call("write", { path: "cache.ts", content: CODE })], () =>
    button(owner, "Approve and start").click(),
  );
  await colleague.getByText("the plan was approved").waitFor();

  await owner.goto((await opened(pi, "/diff", "worktree")).url);
  await review({
    noun: "diff",
    command: "/diff",
    mount: "worktree",
    place: { path: "cache.ts", line: 3 },
    comment: () => colleague.locator('[data-after="2"] .diff-number').last().click(),
  });
  await owner.getByRole("button", { name: "Send to agent" }).click();
  const fix = call("write", { path: "cache.ts", content: CODE.replace("return hit", "return fresh(hit)") });
  const done = ({ userMessages }) =>
    reply(/## Thread (\w+)\nOn cache.ts:3/.exec(userMessages.at(-1))[1], "They expire now.");
  await pi.nextTurn([fix, done], () => button(owner, "Send to the agent").click());
  await thread(colleague, "Nothing expires.").getByText("They expire now.").waitFor();
  await colleague.locator(".diff-line", { hasText: "fresh(hit)" }).waitFor();
  await button(owner, "Finish").click();
  await button(owner, "Finish the review").click();
  await colleague.getByText("the owner finished it").waitFor();

  // Requests fail while Pi is away. Nothing else may.
  const faults = [owner, colleague].flatMap(({ problems }) =>
    problems.filter((one) => /^uncaught|CSP/.test(one) || !/net::|status of 50\d|not found/.test(one)),
  );
  expect(faults).toEqual([]);
});
