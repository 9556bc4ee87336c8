export type ProblemStatus = 400 | 403 | 404 | 405 | 409 | 413 | 415 | 429;

/** A failure that the person can act on. The message is a whole sentence; a page may branch on `code`. */
export class Problem extends Error {
  override name = "Problem";
  readonly status: ProblemStatus;
  readonly code: string | undefined;

  constructor(status: ProblemStatus, message: string, code?: string) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

/** By name, because a second copy of the pack, or an extension that is not built, has another class. */
export function isProblem(error: unknown): error is Problem {
  return error instanceof Error && error.name === "Problem";
}
