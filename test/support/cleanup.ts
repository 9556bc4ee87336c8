const pending: (() => unknown)[] = [];
const last: (() => unknown)[] = [];
let openScopes = 0;

/** Has `undo` run when the current scope closes: a test, a test file, or one run of a benchmark. */
export function defer(undo: () => unknown): void {
  pending.push(undo);
}

/** Like `defer`, for what the rounds of a benchmark share: it is undone when the outermost scope closes. */
export function deferToEnd(undo: () => unknown): void {
  last.push(undo);
}

/** Returns the function that closes the scope. It undoes the newest first, so a process ends before its folder goes. */
export function openScope(): () => Promise<void> {
  const depth = pending.length;
  openScopes++;
  return async () => {
    if (--openScopes === 0) pending.splice(depth, 0, ...last.splice(0));
    const failures: unknown[] = [];
    for (const undo of pending.splice(depth).reverse()) {
      try {
        await undo();
      } catch (error) {
        failures.push(error);
      }
    }
    if (failures.length > 0) throw new AggregateError(failures, "Cleaning up failed.");
  };
}
