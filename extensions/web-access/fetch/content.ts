import { STATUS_CODES } from "node:http";
import type { ImageContent } from "@earendil-works/pi-ai";
import { resizeImage } from "@earendil-works/pi-coding-agent";
import { type Converted, convertDocument } from "../../../lib/documents/convert.ts";
import { detectAccessBlock } from "./access-block.ts";
import type { Download } from "./download.ts";

const EXCERPT_CHARS = 1500;
/** Detected from the first bytes, because a provider rejects the whole conversation over one mislabelled image. */
const IMAGES: readonly [signature: RegExp, type: string][] = [
  [/^\x89PNG/, "image/png"],
  [/^\xff\xd8\xff/, "image/jpeg"],
  [/^GIF8[79]a/, "image/gif"],
  [/^RIFF.{4}WEBP/s, "image/webp"],
];

/** Turns text from `url` into what the model is shown. */
export type Quote = (url: URL, text: string) => string;

/** What a download holds for the model. Throws where that is not the page that was asked for. */
export async function contentOf(
  asked: URL,
  response: Download,
  quote: Quote,
  signal?: AbortSignal,
): Promise<Converted | ImageContent> {
  const { url, status, headers, bytes } = response;
  const isOk = status < 300;
  const imageType = IMAGES.find(([signature]) => signature.test(bytes.toString("latin1", 0, 12)))?.[1];
  if (isOk && imageType) return imageOf(response, imageType);

  const name = url.origin + url.pathname;
  const contentType = headers.get("content-type") ?? undefined;
  const converting = convertDocument({ bytes, name, contentType, url: url.href }, signal);
  // An error's status matters more than whether its body can be read.
  const page = await (isOk ? converting : converting.catch(() => undefined));
  const block = detectAccessBlock(asked, response, page);
  if (isOk && page && !block) return page;

  const wait = /^\d+$/.exec(headers.get("retry-after") ?? "")?.[0];
  const sentences = [
    !isOk && `${url.host} answered ${status} ${STATUS_CODES[status] ?? "(an unknown status)"}.`,
    block ?? (status === 403 && "The page may need a login, or the site turns programs away."),
    wait && `It asks for a wait of ${wait} s.`,
  ];
  const excerpt = page?.markdown.trim().slice(0, EXCERPT_CHARS);
  throw new Error(sentences.filter(Boolean).join(" ") + (excerpt ? `\n${quote(url, excerpt)}` : ""));
}

async function imageOf({ url, bytes }: Download, type: string): Promise<ImageContent> {
  const image = await resizeImage(bytes, type);
  if (!image) throw new Error(`Cannot read ${url.href}: the image is cut off or damaged.`);
  return { type: "image", data: image.data, mimeType: image.mimeType };
}
