import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AUDIT, AuditLog } from "../../../extensions/guard/audit/log.ts";
import { DAY_MS } from "../../../lib/runtime/time.ts";
import { Store } from "../../../lib/store/store.ts";
import { defer } from "../../support/cleanup.ts";
import { put } from "../../support/files.ts";
import { call } from "../../support/model.ts";
import { makeScratch } from "../../support/scratch.ts";
import { entriesOf, openDatabase, read, startGuarded } from "./record-support.ts";

test("every verdict is on record without its secrets, and export and verify agree with the log", async () => {
  const pi = await startGuarded({ env: { DEPLOY_TOKEN: "swordfish-1234" } });
  const say = async (command: string) => (await pi.prompt(`/guard ${command}`)).notices.join("\n");
  put(join(pi.home, ".ssh", "id_test"), "x");
  await pi.prompt("tidy up with swordfish-1234", [
    read("README.md"),
    call("bash", { command: "echo swordfish-1234", timeout: 9 }),
    call("write", { path: ".env", content: "unguessable" }),
    read("~/.ssh/id_test"),
  ]);
  const entries = entriesOf(pi);
  expect(entries.filter(({ type }) => type === "outcome")).toHaveLength(4);
  expect(entries.filter(({ type }) => type !== "outcome")).toMatchObject([
    { seq: 1, type: "prompt", detail: "tidy up with [redacted]" },
    { verdict: "allow", tool: "read", detail: join(pi.cwd, "README.md") },
    { verdict: "allow", kind: "run", detail: "echo [redacted]", input: '{"timeout":9}' },
    { verdict: "allow", kind: "write", input: '{"content":"[11 characters]"}' },
    { verdict: "deny", flag: "credential", reason: expect.any(String) },
    { type: "warning", detail: expect.stringContaining("credential") },
  ]);
  expect(pi.notices().join()).toContain("tried to reach a credential path");
  expect(await say("verify")).toContain("is intact, from entry 1 to 10");

  const file = (await say("export")).replace("Wrote 10 lines to ", "");
  const text = readFileSync(file, "utf8");
  expect([file.startsWith(pi.agentDir), statSync(file).mode & 0o777]).toEqual([true, 0o600]);
  expect(
    text
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line).entry),
  ).toEqual(entries);
  expect(await say('export "my log.jsonl"')).toContain(join(pi.cwd, "my log.jsonl"));
  expect(await say("export README.md")).toContain("already exists");
  expect(readFileSync(join(pi.cwd, "README.md"), "utf8")).toBe("# Demo\n");

  writeFileSync(file, `\ufeff${text.replaceAll("\n", "\r\n")}\r\n`);
  expect(await say(`verify ${file}`)).toContain("has the same entry 10");
  writeFileSync(file, text.replace('"deny"', '"allow"'));
  expect(await say(`verify ${file}`)).toContain("the entry after 7 has been altered");
  expect(await say("verify README.md")).toMatch(/Line 1 of .* is not a line of an export/);

  // A cut that also mends SQLite's counter leaves a whole chain. Only a copy kept elsewhere shows it.
  const database = openDatabase(pi);
  database.exec("DROP TRIGGER audit_no_delete; DELETE FROM audit WHERE seq > 4");
  expect(await say("verify")).toContain("is broken: the entries after 4 are missing");
  database.exec("UPDATE sqlite_sequence SET seq = 4");
  expect(await say("verify my log.jsonl")).toContain("does not have its entry 10");

  database.exec("CREATE TRIGGER full BEFORE INSERT ON audit BEGIN SELECT RAISE(ABORT, 'disk full'); END");
  const { results } = await pi.prompt("again", [read("README.md"), call("write", { path: "a", content: "" })]);
  expect(results.map(({ text }) => text)).toEqual([
    "# Demo\n",
    expect.stringMatching(/^Refused: .*audit log cannot be written/),
  ]);
});

test("entries older than guard.auditDays go at a Pi's first call, and a project cannot shorten that", async () => {
  const scratch = makeScratch();
  put(join(scratch.cwd, ".pi", "belay.json"), '{ "guard": { "auditDays": 1 } }');
  const pi = await startGuarded({ scratch, guard: { auditDays: 7 } });
  expect((await pi.prompt("/guard verify")).notices.at(-1)).toBe("The audit log is empty.");
  const store = Store.open(String(openDatabase(pi).location()), AUDIT, () => {});
  defer(() => store.close());
  for (const age of [9, 8, 6]) {
    new AuditLog(store).append({ conversation: "c" }, { type: "prompt", detail: `${age}` }, Date.now() - age * DAY_MS);
  }
  await pi.prompt("go", [read("README.md")]);
  expect(entriesOf(pi).slice(0, 2)).toMatchObject([{ detail: "6" }, { type: "expiry", through: 2 }]);
  expect((await pi.prompt("/guard verify")).notices[0]).toContain("intact, from entry 3 to 7");
});
