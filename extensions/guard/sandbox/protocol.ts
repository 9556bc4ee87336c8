import type { Profile } from "./profile.ts";

/** A file that a command should not have written, and where it is kept instead. */
export interface Quarantined {
  path: string;
  kept: string;
}

export interface CommandReport {
  quarantined: Quarantined[];
  /** Git's config, if more than a branch's upstream had changed. */
  restored: Quarantined[];
  /** The connections that were refused, in the library's words. */
  refusals: string[];
}

/** What Pi can ask of the sandbox's host process. */
export interface Requests {
  start: { given: { bwrapPath?: string; socatPath?: string }; answer: string[] };
  wrap: { given: { id: string; command: string; shell: string; profile: Profile }; answer: string };
  watch: { given: { id: string; paths: string[]; config: string | undefined; quarantineDir: string }; answer: unknown };
  done: { given: { id: string }; answer: CommandReport };
  answer: { given: { question: string; refusal: string | undefined }; answer: unknown };
}
