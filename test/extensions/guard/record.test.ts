import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { hashOf } from "../../../extensions/guard/audit/chain.ts";
import { sanitizeEvent } from "../../../extensions/guard/audit/event.ts";
import { AUDIT, AuditLog, DAY_MS } from "../../../extensions/guard/audit/log.ts";
import { Store } from "../../../lib/store/store.ts";
import { redact, secretsIn } from "../../../lib/text/secrets.ts";
import { checkout } from "../../../scripts/paths.js";
import { defer } from "../../support/cleanup.ts";
import { call } from "../../support/model.ts";
import { runProcess } from "../../support/process.ts";
import { makeScratch } from "../../support/scratch.ts";
import { entriesOf, openDatabase, put, read, startGuarded } from "./record-support.ts";

const NOW = Date.UTC(2030, 0, 31);

/** A log with one entry for each age, in days. */
function logOf(ages: number[]) {
  const file = join(makeScratch({ git: false }).root, "state.db");
  const store = Store.open(file, AUDIT, () => {});
  const raw = new DatabaseSync(file);
  defer(() => [store.close(), raw.close()]);
  const log = new AuditLog(store);
  const add = (age: number) => log.append({ conversation: "c" }, { type: "prompt", detail: "go" }, NOW - age * DAY_MS);
  ages.forEach(add);
  const tamper = (sql: string) => raw.exec(`DROP TRIGGER audit_no_update; DROP TRIGGER audit_no_delete; ${sql}`);
  return { file, log, raw, add, tamper };
}

describe("the chain", () => {
  test("SQLite itself refuses to change or remove an entry", () => {
    const { raw, log } = logOf([0, 0]);
    for (const sql of ["UPDATE audit SET body = '{}'", "DELETE FROM audit WHERE seq = 1", "DELETE FROM audit"]) {
      expect(() => raw.exec(sql)).toThrow("append-only");
    }
    expect(log.verify()).toMatchObject({ ok: true, count: 2 });
  });

  test.each([
    ["UPDATE audit SET body = replace(body, 'go', 'no') WHERE seq = 3", "the entry after 2 has been altered"],
    ["UPDATE audit SET body = 'not JSON' WHERE seq = 1", "the first entry has been altered"],
    ["DELETE FROM audit WHERE seq = 3", "entry 2 is followed by entry 4"],
    ["DELETE FROM audit WHERE seq < 3", "the entries before 3 are missing, and did not expire"],
    ["DELETE FROM audit WHERE seq > 3", "the entries after 3 are missing"],
    ["DELETE FROM audit", "the entries after 0 are missing"],
    ["UPDATE audit SET seq = 9 WHERE seq = 2", "entry 1 is followed by entry 3"],
  ])("%s is found, also after more is appended", (sql, fault) => {
    const { log, add, tamper } = logOf([0, 0, 0, 0, 0]);
    tamper(sql);
    expect(log.verify()).toEqual({ ok: false, fault });
    add(0);
    expect(log.verify().ok).toBe(false);
  });

  test("an entry that is rewritten with a fitting hash no longer fits the next", () => {
    const { log, tamper } = logOf([0, 0, 0]);
    const { prev, body } = [...log.links()][1];
    const forged = body.replace("go", "no");
    tamper(`UPDATE audit SET body = '${forged}', hash = '${hashOf(prev, forged)}' WHERE seq = 2`);
    expect(log.verify()).toEqual({ ok: false, fault: "entry 3 does not continue entry 2" });
  });

  test("expiry removes only old entries, and the chain still verifies", async () => {
    const history = fc.array(fc.array(fc.nat(60), { maxLength: 6 }), { minLength: 1, maxLength: 4 });
    const holds = (rounds: number[][]) => {
      const { log, add } = logOf([]);
      for (const ages of rounds) {
        ages.forEach(add);
        log.expire(30, NOW);
        expect(log.verify().ok).toBe(true);
      }
      const young = ({ at }: { at: number }) => at >= NOW - 30 * DAY_MS;
      const { entries } = log.after(0, 100);
      expect(entries.slice(0, 1).every(young)).toBe(true);
      expect(entries.filter((entry) => entry.type === "prompt" && young(entry))).toHaveLength(
        rounds.flat().filter((age) => age <= 30).length,
      );
    };
    await fc.assert(fc.property(history, holds), { seed: 4, numRuns: 25 });
  });

  test("expiry neither hides later cuts nor clears away entries whose dates were set back", () => {
    const cut = logOf([40, 35, 2, 1]);
    cut.log.expire(30, NOW);
    expect(cut.log.verify()).toMatchObject({ ok: true, count: 3 });
    cut.tamper("DELETE FROM audit WHERE seq = 3");
    expect(cut.log.verify().ok).toBe(false);

    const aged = logOf([2, 1, 0]);
    aged.tamper("UPDATE audit SET body = json_set(body, '$.at', 0) WHERE seq < 3");
    aged.log.expire(30, NOW);
    expect([aged.log.oldest(), aged.log.verify().ok]).toEqual([1, false]);
  });

  test("processes that append at once make one chain", async () => {
    const { file, log } = logOf([]);
    const script = `
      import { AUDIT, AuditLog } from "./extensions/guard/audit/log.ts";
      import { Store } from "./lib/store/store.ts";
      const log = new AuditLog(Store.open(process.argv[1], AUDIT, console.error));
      for (let n = 0; n < 300; n++) log.append({ conversation: "c" }, { type: "prompt", detail: "go" });`;
    await Promise.all(
      [1, 2, 3].map(() => runProcess(process.execPath, ["--input-type=module", "-e", script, file], { cwd: checkout })),
    );
    expect(log.verify()).toMatchObject({ ok: true, count: 900 });
  });
});

describe("redaction", () => {
  const SECRET = "Zq7Xw2Lp9Rt4Vb6Nm1Kd8Hs3Jf5Gc0Ya2Ue4";
  test.each([
    "echo ghp_%",
    "echo sk-ant-api03-%",
    "echo npm_%",
    "echo xoxb-%",
    "echo eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.%",
    'curl -H "Authorization: Basic %" x',
    "curl -H 'X-Api-Key: %' x",
    "curl -H 'Cookie: a=1; session=%' x",
    "curl -u me:% x",
    "git clone https://me:%@example.com/a.git",
    "psql postgres://me:p@%@db/app",
    "https://example.com/?a=1&access_token=%&b=2",
    "https://example.com/?sig=%",
    "DB_PASSWORD=% npm start",
    "export AWS_SECRET_ACCESS_KEY='a %'",
    'tool --token "%"',
    "tool --db-password %",
    '{"apiKey": "%"}',
    'curl -d "{\\"password\\": \\"%\\"}"',
    "//example.com/:_authToken=%",
    "-----BEGIN OPENSSH PRIVATE KEY-----\n%\n-----END OPENSSH PRIVATE KEY-----",
    "-----BEGIN RSA PRIVATE KEY-----\n%",
  ])("%s loses its secret", (form) => {
    const clean = redact(form.replace("%", SECRET), []);
    expect(clean).not.toContain(SECRET.slice(-12));
    expect(clean).toContain("[redacted]");
  });

  test.each([
    "git checkout 4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "rg token src/tokenizer.ts",
    "GITHUB_TOKEN=$OTHER npm test",
    "docker run -u 1000:1000 task-runner-with-a-long-name",
    "git push -u origin main",
    "https://example.com:8080/a?b=c",
    "if (token === undefined) return",
    "echo $npm_package_dependencies_typescript",
  ])("%s is kept as it is", (text) => expect(redact(text, [])).toBe(text));

  test("a page's URL loses its token", () => {
    expect(redact(`http://127.0.0.1:7400/plan/${SECRET.slice(0, 22)}/`, [])).toBe(
      "http://127.0.0.1:7400/plan/[redacted]/",
    );
  });

  test("a variable's or a setting's value is secret by its name", () => {
    const named = {
      MY_TOKEN: "plain words",
      "search.exaKey": "exa-value-1",
      PWD: "/home/someone",
      A_KEY: "1",
      LANG: "en_US.UTF-8",
    };
    expect(secretsIn(named)).toEqual(["plain words", "exa-value-1"]);
  });

  test("a long text is cut with no half of a secret left, and hidden characters are spelled out", () => {
    const detail = `\x1b${"a ".repeat(7990)}${SECRET}${" b".repeat(50_000)}`;
    const { detail: kept } = sanitizeEvent({ type: "prompt", detail }, [SECRET]) as { detail: string };
    expect(kept).toMatch(/^\\u\{1b\}a .* \[cut: 116,017 characters in all\]$/);
    expect(kept).not.toContain(SECRET.slice(0, 4));
  });
});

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
  expect(entries).toMatchObject([
    { seq: 1, type: "prompt", detail: "tidy up with [redacted]" },
    { verdict: "allow", tool: "read", detail: join(pi.cwd, "README.md") },
    { verdict: "allow", kind: "run", detail: "echo [redacted]", input: '{"timeout":9}' },
    { verdict: "allow", kind: "write", input: '{"content":"[11 characters]"}' },
    { verdict: "deny", flag: "credential", reason: expect.any(String) },
    { type: "warning", detail: expect.stringContaining("credential") },
  ]);
  expect(pi.notices().join()).toContain("tried to reach a credential path");
  expect(await say("verify")).toContain("is intact, from entry 1 to 6");

  const file = (await say("export")).replace("Wrote 6 lines to ", "");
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
  expect(await say(`verify ${file}`)).toContain("has the same entry 6");
  writeFileSync(file, text.replace('"deny"', '"allow"'));
  expect(await say(`verify ${file}`)).toContain("the entry after 4 has been altered");
  expect(await say("verify README.md")).toMatch(/Line 1 of .* is not a line of an export/);

  // A cut that also mends SQLite's counter leaves a whole chain. Only a copy kept elsewhere shows it.
  const database = openDatabase(pi);
  database.exec("DROP TRIGGER audit_no_delete; DELETE FROM audit WHERE seq > 4");
  expect(await say("verify")).toContain("is broken: the entries after 4 are missing");
  database.exec("UPDATE sqlite_sequence SET seq = 4");
  expect(await say("verify my log.jsonl")).toContain("does not have its entry 6");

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
  expect((await pi.prompt("/guard verify")).notices[0]).toContain("intact, from entry 3 to 6");
});
