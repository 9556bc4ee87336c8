import { resizeImage } from "@earendil-works/pi-coding-agent";
import { nanoid } from "nanoid";
import { Problem } from "../input/problem.ts";
import type { Store } from "../store/store.ts";
import { MAX_IMAGES } from "./limits.ts";

export interface Image {
  mimeType: string;
  /** Base64. */
  data: string;
  /** Null until it is posted. */
  comment: string | null;
}

/** How each type starts, in base64. */
const SIGNATURES = { "image/png": "iVBORw0KGg", "image/jpeg": "/9j/" };

/** The screenshots that the owner has pasted into one review. */
export class Images {
  readonly #store: Store;
  readonly #review: string;

  constructor(store: Store, review: string) {
    this.#store = store;
    this.#review = review;
  }

  get(id: string): Image | undefined {
    return this.#store.get("SELECT mimeType, data, comment FROM images WHERE review = ? AND id = ?", this.#review, id);
  }

  /** Decoded first, because a provider refuses every later request of a conversation that holds a broken image. */
  async add(base64: string): Promise<string> {
    const [type] = Object.entries(SIGNATURES).find(([, start]) => base64.startsWith(start)) ?? [];
    const image = type && (await resizeImage(Buffer.from(base64, "base64"), type));
    if (!image) throw new Problem(400, "This is not a PNG or JPEG image that can be read.");
    const stored = this.#store.get<{ all: number }>(
      'SELECT count(*) AS "all" FROM images WHERE review = ?',
      this.#review,
    );
    if ((stored?.all ?? 0) >= MAX_IMAGES) throw new Problem(429, `A review may have ${MAX_IMAGES} screenshots.`);
    const id = nanoid(16);
    this.#store.run("INSERT INTO images VALUES (?, ?, NULL, ?, ?)", this.#review, id, image.mimeType, image.data);
    return id;
  }
}
