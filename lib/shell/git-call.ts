import { resolve } from "node:path";
import type { Invocation } from "./invocations.ts";
import { hasOption } from "./invocations.ts";
import type { ShellWord } from "./script.ts";

const TAKE_A_VALUE = ["-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"];

export interface GitCall {
  subcommand: string;
  args: ShellWord[];
  operands: string[];
  /** Where it may run, or nothing if that cannot be told. */
  dirs: string[] | undefined;
  has(...options: string[]): boolean;
}

/** Reads past git's own options to its subcommand. */
export function gitCall({ program, args, directories }: Invocation, cwd: string): GitCall | undefined {
  if (program !== "git") return undefined;
  let dirs = directories?.map((directory) => resolve(cwd, directory));
  let index = 0;
  for (let option = args[0]?.value; option?.startsWith("-"); option = args[index]?.value) {
    const value = args[index + 1];
    if (option === "-C") dirs = value?.kind === "literal" ? dirs?.map((dir) => resolve(dir, value.value)) : undefined;
    if (/^--(?:git-dir|work-tree)/.test(option)) dirs = undefined;
    index += TAKE_A_VALUE.includes(option) ? 2 : 1;
  }
  const rest = args.slice(index + 1);
  return {
    subcommand: args[index]?.value ?? "",
    args: rest,
    operands: rest.map(({ value }) => value).filter((value) => !value.startsWith("-")),
    dirs,
    has: (...options) => options.some((option) => hasOption(rest, option)),
  };
}

/** Whether the call is made to change git's config, and which. */
export function configChanged({ subcommand, operands, has }: GitCall): "own" | "global" | undefined {
  const [first = ""] = operands;
  if (subcommand === "config") {
    const reads = has("--get", "--get-all", "--get-regexp", "--list", "-l") || ["get", "list"].includes(first);
    const writes = operands.length > 1 || has("--unset", "--unset-all", "--remove-section", "--edit", "-e");
    if (reads || !writes || has("--file", "-f")) return undefined;
    return has("--global", "--system") ? "global" : "own";
  }
  const changes = {
    remote: ["add", "remove", "rm", "rename", "set-url", "set-branches"].includes(first),
    branch: has("-u", "--set-upstream-to", "--unset-upstream", "--track", "-t", "-m", "-M", "--move"),
    checkout: has("--track", "-t"),
    switch: has("--track", "-t"),
    push: has("-u", "--set-upstream"),
    submodule: ["add", "init", "deinit", "sync"].includes(first) || has("--init"),
    lfs: first === "install",
  };
  return new Map(Object.entries(changes)).get(subcommand) ? "own" : undefined;
}
