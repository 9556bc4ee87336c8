import type { Limits } from "./view.ts";

/** Sizes are in characters. */
export const LIMITS: Limits = {
  text: 10_000,
  quote: 20_000,
  name: 40,
  commentsPerLink: 500,
  writesPerMinute: 120,
  images: 4,
};
export const MAX_LINKS = 100;
export const MAX_IMAGES = 200;
/** For one person in one review. Each file that is marked as viewed takes a slot. */
export const DRAFT_LIMITS = { slots: 10_000, size: 2 * 1024 * 1024 };
