import mammoth from "mammoth";
import { htmlToMarkdown } from "../html/to-markdown.ts";
import type { Converted } from "../source.ts";
import { type Archive, attribute, children, descendants } from "./archive.ts";
import { isCodeStyle, isFixedFont } from "./paragraphs.ts";

/** What is used of mammoth's document model. */
interface Part {
  type: string;
  children?: Part[];
  styleId?: string;
  styleName?: string;
  font?: string;
  value?: string;
}

const STYLE_MAP = [
  "p[style-name='Code'] => pre:separator('\\n')",
  "p[style-name='Title'] => h1:fresh",
  "comment-reference => sup",
];

export async function convertDocx(archive: Archive, main: string): Promise<Converted> {
  const fonts = styleFonts(archive, main);
  const markCode = (part: Part): Part => {
    if (part.type !== "paragraph") return { ...part, children: part.children?.map(markCode) };
    const runs = runsOf(part).filter((run) => run.children?.some(({ value }) => value?.trim()));
    const inherited = fonts.get(part.styleId);
    const isFixed = runs.every((run) => isFixedFont(run.font ?? fonts.get(run.styleId) ?? inherited));
    const isCode =
      isCodeStyle(part.styleName) || (isFixed && runs.length > 0 && !/^heading/i.test(part.styleName ?? ""));
    return isCode ? { ...part, styleName: "Code" } : part;
  };
  const { value } = await mammoth.convertToHtml(
    { buffer: Buffer.from(archive.bytes) },
    {
      styleMap: STYLE_MAP,
      includeEmbeddedStyleMap: false,
      ignoreEmptyParagraphs: false,
      transformDocument: markCode,
      convertImage: mammoth.images.imgElement(async () => ({ src: "" })),
    },
  );
  // An empty line in a typed listing has no text to tell its font by.
  const html = value.replace(/<\/pre>((?:<p><\/p>)+)<pre>/g, (_, empty) => `\n${empty.replaceAll("<p></p>", "\n")}`);
  // Mammoth leaves a link field's switch for the anchor in the address.
  return { format: "docx", markdown: htmlToMarkdown(html.replaceAll("&quot; \\l &quot;", "#")) };
}

function runsOf(part: Part): Part[] {
  return part.type === "run" ? [part] : (part.children?.flatMap(runsOf) ?? []);
}

/** Mammoth reports a run's own font, but not one that comes from a style. */
function styleFonts(archive: Archive, main: string): Map<string | undefined, string> {
  const part = archive.relations(main).find(({ kind }) => kind === "styles")?.target;
  const styles = part ? children(archive.xml(part), "style") : [];
  const fonts = styles.map(
    (style) => [attribute(style, "styleId"), attribute(descendants(style, "rFonts")[0], "ascii")] as const,
  );
  return new Map(fonts.filter(([, font]) => font));
}
