import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { identityOf, isAlive } from "../../../lib/runtime/process.ts";
import { onLinux } from "../../support/platform.ts";
import { startProcess } from "../../support/process.ts";
import { makeScratch } from "../../support/scratch.ts";
import { until } from "../../support/wait.ts";

const changed = (field: number, to: string): string =>
  String(identityOf(process.pid)).split(" ").with(field, to).join(" ");

afterEach(() => void vi.restoreAllMocks());

test.each([process.platform, "darwin"] as const)("a process is alive until it is killed, on %s", async (platform) => {
  vi.spyOn(process, "platform", "get").mockReturnValue(platform);
  const { child, stop } = startProcess("sleep", ["60"]);
  const identity = String(identityOf(Number(child.pid)));
  expect(isAlive(identity)).toBe(true);
  await stop("SIGKILL");
  expect(isAlive(identity)).toBe(false);
  expect(identityOf(Number(child.pid))).toBeUndefined();
});

test("a pid that now belongs to a process that started at another time is dead", () => {
  expect(isAlive(String(identityOf(process.pid)))).toBe(true);
  expect(isAlive(changed(1, "1"))).toBe(false);
});

onLinux("the same pid and start time before a reboot is dead", () => {
  expect(isAlive(changed(2, crypto.randomUUID()))).toBe(false);
});

onLinux("a process in another pid namespace is not called dead", () => {
  expect(isAlive(changed(3, "pid:[1]").replace(/^\d+/, "4194303"))).toBe(true);
});

onLinux("a zombie is dead, even under a name that looks like a state", async () => {
  const odd = join(makeScratch({ git: false }).root, "a) S (b");
  copyFileSync("/bin/sleep", odd);
  // The shell becomes a sleep, which never reaps its child.
  const { output } = startProcess("sh", ["-c", '"$0" 60 & echo $!; exec sleep 60', odd]);
  const pid = await until(() => Number(output.stdout));
  await until(() => readFileSync(`/proc/${pid}/stat`, "utf8").includes("(a) S (b)"));
  const identity = String(identityOf(pid));
  expect(isAlive(identity)).toBe(true);
  process.kill(pid, "SIGKILL");
  await until(() => readFileSync(`/proc/${pid}/stat`, "utf8").includes("b) Z"));
  expect(isAlive(identity)).toBe(false);
});

test.each(["", "0", "-1 5", "self 1", "1.5", "../1"])("%j names no live process", (identity) => {
  expect(isAlive(identity)).toBe(false);
});
