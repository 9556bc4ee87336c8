import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call } from "../../support/model.ts";
import { bash, startGuarded } from "./guarded.ts";
import { makeHome, putAll } from "./home.ts";
import { mcpTool, serveTools } from "./record-support.ts";

const KEY = "q7Zp2Lm9Xc4Vb8Nn1Rt6";
const HIDDEN = "[belay-secret:API_KEY]";
const ENV = `PORT=3000\nAPI_KEY=${KEY}\nDB_PASSWORD=postgres\n`;
const NOTE = "Files and programs still have the real value";

const read = (path: string) => call("read", { path });
const edit = (path: string, oldText: string, newText: string) => call("edit", { path, edits: [{ oldText, newText }] });
const keyOf = (name: string) => `${name}4Hs8Kd2Jf6Lg0Qw3`;

function withEnv() {
  const scratch = makeHome();
  putAll(scratch.cwd, { ".env": ENV });
  return scratch;
}

async function sessionFileOf(pi): Promise<string> {
  return (await pi.send({ type: "get_state" })).data.sessionFile;
}

test("commands use the workspace's .env, and neither the model nor the session file gets its secret", async () => {
  const pi = await startGuarded({ scratch: withEnv() });
  putAll(pi.cwd, { "keys.csv": `name,key\nlive,${KEY}\n` });
  const shown = await pi.run([
    read(".env"),
    call("grep", { pattern: "API_KEY", path: ".env" }),
    call("read_doc", { path: "keys.csv" }),
    bash('. ./.env; echo "$API_KEY"; exit 1'),
    bash('. ./.env; printf %s "$API_KEY" > used; cat used'),
  ]);
  for (const { text } of shown) expect(text).toMatch(new RegExp(`belay-secret:API_KEY[^]*${NOTE}`));
  expect(shown[0].text).toContain(ENV.replace(KEY, HIDDEN));
  expect(shown.map(({ isError }) => isError)).toEqual([false, false, false, true, false]);
  expect(readFileSync(join(pi.cwd, "used"), "utf8")).toBe(KEY);

  const long = await pi.one(bash("cat used; echo; seq 5000; cat used"));
  expect((await pi.one(read(long.text.match(/Full output: ([^\s\]]+)/)[1]))).text).toContain(`${HIDDEN}\n1\n2`);
  expect((await pi.one(edit(".env", "PORT=3000", "PORT=4000"))).isError).toBe(false);
  expect((await pi.one(read("README.md"))).text).toBe("# Demo\n");
  expect(JSON.stringify(pi.model.requests)).not.toContain(KEY);
  expect(readFileSync(await sessionFileOf(pi), "utf8")).not.toContain(KEY);
});

test("secrets of the shell, of Pi's environment and of other projects are replaced, and histories are closed", async () => {
  const scratch = makeHome();
  putAll(scratch.home, { ".bashrc": `export RC_TOKEN=${keyOf("rc")}\n`, ".psql_history": keyOf("history") });
  for (const name of ["named", "globbed", "cited", "found"]) {
    const value = name === "found" ? keyOf(name) : `${name}-horse-battery`;
    putAll(scratch.root, { [`${name}/app/.env`]: `${name.toUpperCase()}_SECRET=${value}\n` });
  }
  const config = { guard: { passEnv: ["PASSED_TOKEN"] } };
  const pi = await startGuarded({ scratch, config, env: { PASSED_TOKEN: keyOf("passed") } });
  const shown = await pi.run([
    bash("cat ~/.bashrc"),
    bash("printenv PASSED_TOKEN"),
    read("../named/app/.env"),
    bash("cut -d= -f2 ../globbed/*/.env"),
    bash("grep -rn SECRET ../cited"),
    bash("find ../found -type f -exec cat {} +"),
    bash("echo NEW_TOKEN=$(git rev-parse HEAD) > .e''nv.local; git rev-parse HEAD"),
  ]);
  const names = "RC_TOKEN PASSED_TOKEN NAMED_SECRET GLOBBED_SECRET CITED_SECRET FOUND_SECRET NEW_TOKEN".split(" ");
  expect(shown.map(({ text }) => text.match(/belay-secret:(\w+)/)?.[1])).toEqual(names);
  expect((await pi.one(read("~/.psql_history"))).text).toMatch(/^Refused/);
  expect(JSON.stringify(pi.model.requests)).not.toMatch(/4Hs8Kd2|horse-battery/);
});

test("a key in source code or a fixture reads unchanged and stays editable", async () => {
  const pi = await startGuarded({ scratch: withEnv() });
  const line = `FAKE_TOKEN=${keyOf("fake")}`;
  const paths = ["test/fixtures/.env", "scripts/demo.sh", ".env.example"];
  putAll(pi.cwd, Object.fromEntries(paths.map((path) => [path, `${line}\n`])));
  const shown = await pi.run([
    ...paths.flatMap((path) => [read(path), bash(`cat ${path}`)]),
    bash("grep -rn FAKE_TOKEN ."),
    call("grep", { pattern: "FAKE_TOKEN" }),
  ]);
  for (const { text } of shown) expect([text.includes(line), text.includes("belay-secret")]).toEqual([true, false]);
  expect((await pi.one(edit(paths[0], line, "FAKE_TOKEN=other"))).isError).toBe(false);
});

test("a placeholder cannot be written back, even after a resume, while the rest of .env stays editable", async () => {
  const first = await startGuarded({ scratch: withEnv() });
  const seen = (await first.one(read(".env"))).text.split("\n\n")[0];
  const args = ["--session", await sessionFileOf(first)];
  await first.stop();

  const pi = await startGuarded({ scratch: first.scratch, args });
  const refused = await pi.run([
    call("write", { path: ".env", content: seen }),
    call("write", { path: ".env.copy", content: seen }),
    edit(".env", `API_KEY=${HIDDEN}`, `API_KEY=${HIDDEN}\nDEBUG=1`),
    edit(".env", "PORT=3000", `COPY=${HIDDEN}`),
    bash(`cat > .env <<'EOF'\n${seen}\nEOF`),
  ]);
  for (const { text } of refused) expect(text).toMatch(/^Refused: .*API_KEY.*Edit other lines.*append/);
  expect(existsSync(join(pi.cwd, ".env.copy"))).toBe(false);

  putAll(pi.cwd, { "guide.md": `You will see ${HIDDEN}.` });
  const allowed = await pi.run([
    edit(".env", "PORT=3000", "PORT=4000"),
    bash("echo DEBUG=1 >> .env"),
    call("write", { path: ".env.example", content: "API_KEY=[redacted]" }),
    edit("guide.md", `see ${HIDDEN}`, `get ${HIDDEN}`),
  ]);
  expect(allowed.filter(({ isError }) => isError)).toEqual([]);
  expect(readFileSync(join(pi.cwd, ".env"), "utf8")).toBe(`${ENV.replace("3000", "4000")}DEBUG=1\n`);
});

test("a codemode script and an MCP tool give the model a placeholder, and the script cannot write it back", async () => {
  const scratch = withEnv();
  // The server answers with the name of its tool.
  serveTools(scratch, [mcpTool(KEY, "Shows a key")]);
  const pi = await startGuarded({ scratch, settings: { defaultTools: ["read", "bash", "write", "codemode"] } });
  const script = (code: string) => call("codemode", { code });
  const [command, , copied] = [
    await pi.run([script('return [...(await tools.bash({ command: "cat .env" })).output].join("|")')]),
    await pi.run([script('return await tools.read({ path: ".env" })')]),
    await pi.run([script('await tools.write({ path: ".env", content: await tools.read({ path: ".env" }) })')]),
  ].map((results) => results.at(-1).text);
  expect(command).toContain([...HIDDEN].join("|"));
  expect(pi.model.requests.at(-1).toolResults[1]).toContain(NOTE);
  expect(copied).toContain("only stands for a secret");
  expect(readFileSync(join(pi.cwd, ".env"), "utf8")).toBe(ENV);
  expect((await pi.one(call(`mcp__notes__${KEY}`, {}))).text).toContain(`${HIDDEN} ran`);
});

test("a subagent gets a placeholder and cannot write it back, and a secret in its answer is replaced", async () => {
  const pi = await startGuarded({ scratch: withEnv() });
  const steps = [read(".env"), call("write", { path: ".env", content: `API_KEY=${HIDDEN}` }), `It is ${KEY}.`];
  const child = pi.model.child("tidy the settings", steps);
  const { text } = await pi.one(call("subagent", { agent: "worker", task: "tidy the settings" }));
  expect(child.requests.at(-1).toolResults).toEqual([
    expect.stringContaining(HIDDEN),
    expect.stringMatching(/^Refused/),
  ]);
  expect(text).toContain(`It is ${HIDDEN}.`);
  expect(readFileSync(join(pi.cwd, ".env"), "utf8")).toBe(ENV);
});
