import { LINK_MODE } from "../../../lib/changes/content.ts";
import { messageOf } from "../../../lib/text/format.ts";
import type { Listing } from "./changes.ts";
import type { Comparison } from "./comparison.ts";
import type { ChangedFile, Image, Images, Side } from "./view.ts";

const MAX_IMAGE_BYTES = 5 * 1024 * 1024;
const SNIFFED_BYTES = 16;
const SVG = "image/svg+xml";
/** By the first bytes, in hex. */
const RASTER_TYPES: [RegExp, string][] = [
  [/^89504e470d0a1a0a/, "image/png"],
  [/^ffd8ff/, "image/jpeg"],
  [/^474946383[79]61/, "image/gif"],
  [/^52494646.{8}57454250/, "image/webp"],
  [/^.{8}66747970617669(?:66|73)/, "image/avif"],
  [/^424d.{8}00000000/, "image/bmp"],
  [/^00000100(?!0000)..00/, "image/x-icon"],
];
const IMAGE_NAME = /\.(?:png|jpe?g|gif|webp|avif|bmp|ico|svg)$/i;

/**
 * A file's two sides, where they are images. They are `data:` URLs, so no address of ours ever serves an SVG, which a
 * browser would run as a document. `sources` are the SVGs' texts, to be checked for secrets.
 */
export async function imagesOf(
  comparison: Comparison,
  file: ChangedFile,
  listing: Listing,
): Promise<Images & { sources: string[] }> {
  const read = async (side: Side): Promise<(Image & { source?: string }) | undefined> => {
    const path = (side === "before" && file.from) || file.path;
    const isNamed = IMAGE_NAME.test(path);
    try {
      const content = await comparison.content(file, listing, side, MAX_IMAGE_BYTES);
      if (!content || content.mode === LINK_MODE) return undefined;
      const { bytes, size } = content;
      if (!bytes) return isNamed ? { missing: `It is larger than ${MAX_IMAGE_BYTES / 2 ** 20} MiB.` } : undefined;
      const start = bytes.subarray(0, SNIFFED_BYTES).toString("hex");
      const type = RASTER_TYPES.find(([shape]) => shape.test(start))?.[1] ?? (/\.svg$/i.test(path) && SVG);
      if (!type) return undefined;
      const source = type === SVG ? bytes.toString() : undefined;
      return { url: `data:${type};base64,${bytes.toString("base64")}`, size, source };
    } catch (error) {
      // Only our own sentences about a filter or a checkpoint are fit for a reviewer.
      const isOurs = /^(?:filter|expired)$/.test((error as { code?: string }).code ?? "");
      return isNamed ? { missing: isOurs ? messageOf(error) : "It cannot be read." } : undefined;
    }
  };
  const { version, result } = await comparison.atOneVersion(file, listing, () =>
    Promise.all([read("before"), read("after")]),
  );
  const [before, after] = result.map((image) => image && { ...image, source: undefined });
  return { version, before, after, sources: result.flatMap((image) => image?.source ?? []) };
}
