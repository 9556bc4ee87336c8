import { parseHtml } from "../html/dom.ts";
import { toMarkdown } from "../html/to-markdown.ts";
import { blocks } from "../markdown.ts";
import { type Converted, unreadable } from "../source.ts";
import { type Archive, attribute, descendants, partAt } from "./archive.ts";

export function convertEpub(archive: Archive): Converted {
  const index = attribute(descendants(archive.xml("META-INF/container.xml"), "rootfile")[0], "full-path");
  const book = archive.xml(index);
  const parts = new Map(descendants(book, "item").map((item) => [attribute(item, "id"), attribute(item, "href")]));
  const chapters = descendants(book, "itemref").map((ref) => partAt(parts.get(attribute(ref, "idref")) ?? "", index));

  // Books without DRM list their obfuscated fonts there too.
  const encryption = archive.has("META-INF/encryption.xml") ? archive.xml("META-INF/encryption.xml") : undefined;
  if (descendants(encryption, "CipherReference").some((one) => chapters.includes(partAt(attribute(one, "URI"), "")))) {
    throw unreadable("it is encrypted with DRM.");
  }
  return {
    format: "epub",
    title: descendants(book, "title")[0]?.textContent,
    markdown: blocks(chapters.map((chapter) => toMarkdown(parseHtml(archive.text(chapter)).body))),
  };
}
