import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type axe from "axe-core";
import { type Browser, type BrowserContextOptions, chromium, type Page, type Response } from "playwright-core";
import { chromiumNames, findProgram } from "../../scripts/paths.js";
import { defer, deferToEnd } from "./cleanup.ts";

// Chromium would otherwise call its maker's servers at every start.
const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

let shared: Promise<Browser> | undefined;

function sharedBrowser(): Promise<Browser> {
  if (shared) return shared;
  const executablePath = findProgram(chromiumNames);
  if (!executablePath) throw new Error(`Install Chromium: none of ${chromiumNames.join(", ")} is on PATH.`);
  const launching = chromium.launch({ executablePath, args: FLAGS });
  shared = launching;
  // A test worker keeps it for its next file, and Playwright closes it as the worker ends.
  if (process.env.VITEST) return launching;
  deferToEnd(async () => {
    shared = undefined;
    await (await launching).close();
  });
  return launching;
}

/** What a request meets when its listener closes with the last mount. */
const LISTENER_CLOSED = /net::ERR_(CONNECTION_\w+|EMPTY_RESPONSE|CONTENT_LENGTH_MISMATCH|INCOMPLETE_CHUNKED_ENCODING)/;

/** No page can help a request that is on its way as its mount closes. */
async function metClosedMount(response: Response): Promise<boolean> {
  if (response.request().resourceType() !== "fetch") return false;
  // The answer to a HEAD has no body, and that of a page that has moved on is lost.
  const body = await response.text().catch(() => "");
  return body === "" || body.includes('"code":"gone"');
}

/** A page in a context of its own. Its `problems` collects console errors, uncaught errors and CSP violations. */
export async function openPage(url: string, options: BrowserContextOptions = {}) {
  const context = await (await sharedBrowser()).newContext(options);
  defer(() => context.close());
  context.setDefaultTimeout(20_000);
  const problems: string[] = [];
  context.on("weberror", (thrown) => problems.push(`uncaught: ${thrown.error().message}`));
  context.on("console", (message) => {
    if (message.type() !== "error" || message.text().includes("status of 404")) return;
    const source = message.location().url;
    const isRoute = source.startsWith(`${new URL(url).origin}/`) && !source.includes("/assets/");
    if (isRoute && LISTENER_CLOSED.test(message.text())) return;
    problems.push(`console: ${message.text()} (${source})`);
  });
  context.on("response", async (response) => {
    if (response.status() === 404 && !(await metClosedMount(response))) problems.push(`not found: ${response.url()}`);
  });
  await context.addInitScript(() => {
    document.addEventListener("securitypolicyviolation", (event) => {
      console.error(`CSP violation: ${event.effectiveDirective} blocked ${event.blockedURI}`);
    });
  });
  const page = await context.newPage();
  await page.goto(url);
  return Object.assign(page, { problems });
}

/** What axe rates serious or critical, one line for each element at fault. */
export async function seriousViolations(page: Page): Promise<string[]> {
  // Evaluated, not added as a script tag, so that the page's CSP stays in force.
  if (await page.evaluate("!window.axe")) await page.evaluate(AXE);
  // Preloading fetches the style sheets again, which a strict CSP may report. Describing what passed takes long.
  const violations = await page.evaluate<axe.Result[]>(
    'axe.run({ preload: false, resultTypes: ["violations"] }).then(({ violations }) => violations)',
  );
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id} at ${node.target.join(" ")}: ${node.failureSummary}`));
}
