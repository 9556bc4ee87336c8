import type { PolicyContext } from "../../rules/finding.ts";
import type { Standalone } from "../backend.ts";
import type { ApprovedChanges } from "../changes/approved.ts";
import type { RequestServices } from "../requests.ts";
import type { Run } from "../run.ts";
import type { Supervisor } from "../supervisor.ts";

/** How a command has called a program that the broker stands in for. All of it is the command's word. */
export interface Call {
  run: Run;
  name: string;
  /** What the shim would run by itself. */
  real: string;
  cwd: string;
  args: string[];
  env: Readonly<Record<string, string | undefined>>;
}

export type Answer =
  /** The shim runs the program in the sandbox, with these variables added. */
  | { kind: "confined"; env?: Record<string, string> }
  | { kind: "refused"; reason: string }
  /** The broker has done what was wanted. */
  | { kind: "done" }
  | Outside;

/** The broker runs the person's own program, and the shim passes the streams. */
export interface Outside {
  kind: "outside";
  argv: string[];
  /** Added to Pi's variables, from which the secret ones are removed. */
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  confinement: Standalone;
  /** Whether it gets the command's input. Otherwise that is left for the rest of the script. */
  readsInput: boolean;
  /** It is ended if its input comes to match this. */
  forbiddenInput?: RegExp;
}

export interface BrokerContext {
  policy: PolicyContext;
  requests: RequestServices;
  supervisor: Supervisor;
  approved: ApprovedChanges;
  /** The person's program of that name, which lies in no folder that commands write. */
  find(name: string): string | undefined;
  /** What the person's git prints in the workspace, or nothing if it fails. */
  git(...args: string[]): Promise<string | undefined>;
  /** Where a path of the command's leads. */
  locate(path: string): string;
}

export type Handler = (call: Call, context: BrokerContext) => Promise<Answer>;

export const CONFINED: Answer = { kind: "confined" };
