export type Serial = <Result>(work: () => Result | Promise<Result>) => Promise<Result>;

/** Runs the work that it is given one piece at a time, in order. A failure does not hold up the rest. */
export function serial(): Serial {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const done = last.then(work);
    last = done.catch(() => {});
    return done;
  };
}
