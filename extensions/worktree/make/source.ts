import type { Repository } from "../repository.ts";

/** The checkout whose ignored files the worktree in `dir` should have. In a bare repository it is one of the person's. */
export function sourceOf({ main, trees }: Repository, dir: string): string {
  const others = trees.filter((tree) => !tree.missing && tree.dir !== dir);
  const isUsual = (branch = ""): boolean => ["main", "master"].includes(branch);
  return (main ?? others.find(({ branch }) => isUsual(branch)) ?? others.find(({ made }) => !made))?.dir ?? dir;
}
