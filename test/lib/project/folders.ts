import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, renameSync, rmSync } from "node:fs";

export function gitInit({ home }, dir, message = "Another") {
  mkdirSync(dir, { recursive: true });
  const git = (...args) =>
    execFileSync("git", args, { cwd: dir, env: { PATH: process.env.PATH, HOME: home }, stdio: "pipe" });
  git("init");
  git("commit", "--allow-empty", "-m", message);
  return dir;
}

export const copy = (from, to) => cpSync(from, to, { recursive: true }) ?? to;
export const move = (from, to) => renameSync(from, to) ?? to;
export const remove = (dir) => rmSync(dir, { recursive: true });
