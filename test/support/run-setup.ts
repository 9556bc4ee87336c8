import { build } from "../../lib/build/build.ts";
import { currentBuild } from "../../lib/build/dist.ts";

/** Once for a run, so that the first tests' Pis do not all build at once. */
export default async function setup(): Promise<void> {
  if (!currentBuild()) await build();
}
