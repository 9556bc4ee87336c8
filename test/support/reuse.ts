import { appendFileSync } from "node:fs";
import { defer } from "./cleanup.ts";
import type { spawnProcess } from "./process.ts";

type Running = ReturnType<typeof spawnProcess>;

const MOST_PIS = 12;

// These last as long as the worker. A spare Pi ends with it, as its stdin closes.
const pis: { key: string; running: Running }[] = [];
const folders: string[] = [];
let reusing = false;

/**
 * For `beforeAll`, in a file whose tests are not about Pi's start or end. Each test then gets a new session of an
 * earlier test's Pi, in that test's emptied folders, for a fraction of the CPU that a new process takes.
 */
export function reusePis(): void {
  reusing = true;
  defer(() => {
    reusing = false;
  });
}

export const isReusing = () => reusing;

export async function keepPi(key: string, running: Running): Promise<void> {
  pis.push({ key, running });
  if (pis.length > MOST_PIS) await pis.shift()?.running.stop("SIGTERM");
}

export function takePi(key: string): Running | undefined {
  const at = reusing ? pis.findLastIndex((spare) => spare.key === key) : -1;
  return at < 0 ? undefined : pis.splice(at, 1)[0]?.running;
}

export function keepFolder(root: string): void {
  appendFileSync(process.env.TEST_KEPT_FOLDERS, `\n${root}`);
  folders.push(root);
}

/** The last one kept, which is the first that its test made. */
export const takeFolder = () => (reusing ? folders.pop() : undefined);
