import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openPage, seriousViolations } from "./browser.ts";
import { defer, openScope } from "./cleanup.ts";
import { call } from "./model.ts";
import { runPi, startPi } from "./pi.ts";
import { makeScratch } from "./scratch.ts";
import { startTerminal } from "./terminal.ts";

test("closing a scope ends Pi and removes its folders", async () => {
  const close = openScope();
  const pi = await startPi({ packages: [] });
  const turn = await pi.prompt("look", [call("bash", { command: "cat README.md" })]);
  expect(turn.results).toEqual([{ name: "bash", text: "# Demo\n", isError: false }]);
  await close();
  expect(pi.child.exitCode).toBe(0);
  expect(existsSync(pi.root)).toBe(false);
});

test("nextTurn waits for a run that a command sets off", async () => {
  const scratch = makeScratch({ git: false });
  const extension = join(scratch.root, "go.js");
  writeFileSync(
    extension,
    `export default (pi) => pi.registerCommand("go", { handler: async (_, ctx) => {
      ctx.ui.notify("See http://127.0.0.1:1/go/a-b_c/.");
      setImmediate(() => pi.sendUserMessage("went"));
    } });`,
  );
  const pi = await startPi({ scratch, packages: [extension] });
  const turn = await pi.nextTurn([call("read", { path: "README.md" })], () => pi.prompt("/go"));
  expect(turn.requests.map((request) => request.toolResults)).toEqual([[], ["# Demo\n"]]);
  expect(await pi.url(/\/go\//)).toBe("http://127.0.0.1:1/go/a-b_c/");
});

test("print mode gives the model's last words", async () => {
  const run = await runPi({ packages: [], args: ["hello"], steps: ["Good day."] });
  expect(run).toMatchObject({ code: 0, stdout: "Good day.\n", requests: [{ userMessages: ["hello"] }] });
});

test("the terminal takes typing and shows the answer", async () => {
  const terminal = await startTerminal({ packages: [] });
  terminal.model.steps.push("Good day.");
  terminal.type("hello;");
  terminal.keys("Enter");
  await terminal.waitFor("Good day.");
  expect(terminal.model.requests).toMatchObject([{ userMessages: ["hello;"] }]);
});

test("a page reports its CSP violations and its accessibility faults", async () => {
  const server = createServer((_, response) => {
    response.writeHead(200, { "content-type": "text/html", "content-security-policy": "default-src 'self'" });
    response.end('<html lang="en"><title>Faulty</title><script>document.title = "ran"</script><button></button>');
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(() => server.close());
  const page = await openPage(`http://127.0.0.1:${server.address().port}/`);
  expect(await seriousViolations(page)).toEqual([expect.stringContaining("button-name")]);
  expect(await page.title()).toBe("Faulty");
  expect(page.problems).toContainEqual(expect.stringContaining("CSP violation: script-src"));
});

test("a page reports a missing file or route, but not a request that met a closed mount or listener", async () => {
  const server = createServer(({ url }, response) => {
    response.writeHead(url === "/" ? 200 : 404, { "content-type": "text/html" });
    response.end({ "/": '<img src="/image">', "/typo": "Not found" }[url] ?? JSON.stringify({ code: "gone" }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(() => server.close());
  const url = `http://127.0.0.1:${server.address().port}/`;
  const page = await openPage(url);
  for (const route of ["state", "typo"]) await page.evaluate(async (path) => (await fetch(path)).text(), route);
  const missing = [`not found: ${url}image`, `not found: ${url}typo`];
  await expect.poll(() => page.problems).toEqual(missing);

  server.close().closeAllConnections();
  const logged = page.waitForEvent("console");
  await page.evaluate(() => fetch("state").catch(() => {}));
  expect([(await logged).text(), page.problems]).toEqual([expect.stringContaining("net::ERR_"), missing]);
  await page.evaluate(() => fetch("assets/page.js").catch(() => {}));
  await expect.poll(() => page.problems.at(-1)).toContain("/assets/page.js");
});
