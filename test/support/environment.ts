import { pathWith } from "../../scripts/paths.js";
import type { Scratch } from "./scratch.ts";

/** An environment that holds none of the developer's credentials, settings or display. */
export function isolatedEnv(scratch: Scratch): NodeJS.ProcessEnv {
  return {
    PATH: pathWith(process.execPath),
    TMPDIR: process.env.TMPDIR,
    LANG: process.env.LANG ?? "C.UTF-8",
    HOME: scratch.home,
    PI_CODING_AGENT_DIR: scratch.agentDir,
    PI_OFFLINE: "1",
  };
}
