import type { ChildProcess } from "node:child_process";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { expect, test } from "vitest";
import { convertDocument } from "../../../lib/documents/convert.ts";
import { LIMITS, MIB } from "../../../lib/documents/limits.ts";
import { defer } from "../../support/cleanup.ts";
import { until } from "../../support/wait.ts";
import { makePdf } from "./make-pdf.ts";
import { edited, endlessPdf } from "./samples.ts";

function watchChildren() {
  const children: ChildProcess[] = [];
  const started = ({ process }) => children.push(process);
  subscribe("child_process", started);
  defer(() => unsubscribe("child_process", started));
  return { children, allKilled: () => until(() => children.length > 0 && children.every((child) => child.signalCode)) };
}

test("a file that takes too long is stopped", async () => {
  const { allKilled } = watchChildren();
  const converting = convertDocument({ bytes: endlessPdf(), name: "slow.pdf" }, undefined, { ...LIMITS, seconds: 2 });
  await expect(converting).rejects.toThrow("Cannot read slow.pdf: it takes more than 2 seconds to parse.");
  await allKilled();
});

test.for([
  ["outside the heap", () => makePdf([{ content: Buffer.alloc(300 * MIB, " ") }])],
  [
    "on the heap",
    () => edited("report.odt", { "content.xml": (xml) => xml.replace("Rope report", "<a/>".repeat(3e6)) }),
  ],
])("a small file that swells %s meets the memory limit, which a plain one does not", async ([, make]) => {
  const { allKilled } = watchChildren();
  const convert = (bytes) => convertDocument({ bytes, name: "bomb" }, undefined, { ...LIMITS, memoryBytes: 250 * MIB });
  await expect(convert(make())).rejects.toThrow("Cannot read bomb: it needs more than 250 MiB of memory.");
  expect((await convert(makePdf(["Plain"]))).markdown).toContain("Plain");
  await allKilled();
});

test("an abort ends the parser", async () => {
  const { allKilled } = watchChildren();
  const aborting = new AbortController();
  const converting = convertDocument({ bytes: endlessPdf(), name: "slow.pdf" }, aborting.signal);
  aborting.abort(new Error("Stopped"));
  await expect(converting).rejects.toThrow("Stopped");
  await allKilled();
});

test("a parser that is killed from outside is reported", async () => {
  const { children } = watchChildren();
  const converting = convertDocument({ bytes: endlessPdf(), name: "slow.pdf" });
  process.kill(children[0].pid, "SIGKILL");
  await expect(converting).rejects.toThrow("Cannot read slow.pdf: its parser stopped (SIGKILL).");
});

test("more text than the limit is refused", async () => {
  const converting = convertDocument({ bytes: makePdf(["Ten letters"]), name: "a.pdf" }, undefined, {
    ...LIMITS,
    markdownChars: 9,
  });
  await expect(converting).rejects.toThrow("Cannot read a.pdf: it holds more than 9 characters of text.");
});
