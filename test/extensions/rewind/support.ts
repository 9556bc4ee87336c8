import { hash } from "node:crypto";
import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { call } from "../../support/model.ts";
import { startPi } from "../../support/pi.ts";
import { makeScratch } from "../../support/scratch.ts";

export const bash = (command) => call("bash", { command });
export const write = (path, content) => call("write", { path, content });
export const storeOf = ({ agentDir }) => join(agentDir, "belay", "checkpoints");

export function put(dir, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
}

/** It takes no room on disk. */
export function putLarge(dir, path, megabytes = 51) {
  put(dir, { [path]: "" });
  truncateSync(join(dir, path), megabytes * 2 ** 20);
}

/** Every entry below `dir` with its mode and its bytes' hash, or its target. Names are taken as bytes. */
export function picture(dir, skipped = /(?:^|\/)\.git$/) {
  const found = {};
  const visit = (path) => {
    const at = Buffer.concat([Buffer.from(dir), Buffer.from(`/${path}`, "latin1")]);
    const stats = lstatSync(at);
    const mode = (stats.mode & 0o7777).toString(8);
    if (stats.isSymbolicLink()) found[path] = `-> ${readlinkSync(at, "latin1")}`;
    else if (stats.isFile()) found[path] = `${mode} ${hash("sha1", readFileSync(at))}`;
    else if (stats.isDirectory()) {
      found[path] = `${mode} folder`;
      const children = readdirSync(at, "latin1").map((name) => (path ? `${path}/${name}` : name));
      for (const child of children.filter((each) => !skipped.test(each))) visit(child);
    }
  };
  visit("");
  return found;
}

/** A repository with `files` committed. */
export function makeProject(files = { "src/a.ts": "a\n", "src/b.ts": "b\n", ".gitignore": ".env\n" }) {
  const scratch = makeScratch();
  put(scratch.cwd, files);
  scratch.git("add", "-A");
  scratch.git("commit", "-qm", "Files");
  return scratch;
}

/** A Pi whose person picks the option that has the next of `answers` in it, and else the first yes. */
export async function startRewinding(scratch = makeProject(), options = {}) {
  const answers = [];
  const asked = [];
  const pi = await startPi({
    scratch,
    onDialog: async ({ title, options: choices = [] }) => {
      asked.push([title, ...choices].join("\n"));
      const next = answers.shift() ?? "Yes";
      const answer = typeof next === "function" ? await next() : next;
      const value = choices.find((choice) => choice === answer) ?? choices.find((choice) => choice.includes(answer));
      return value ? { value } : { cancelled: true };
    },
    ...options,
  });
  return {
    ...pi,
    answers,
    asked,
    text: (path) => readFileSync(join(scratch.cwd, path), "utf8"),
    /** One turn in which each command must succeed. */
    async run(...commands) {
      const report = await pi.prompt(`Run ${commands[0]}`, commands.map(bash));
      const failed = report.results.find(({ isError }) => isError);
      if (failed) throw new Error(failed.text);
      return report;
    },
    /** Returns what the person was told. */
    rewind(command = "/rewind files", ...given) {
      answers.splice(0, answers.length, ...given);
      return pi.say(command);
    },
  };
}
