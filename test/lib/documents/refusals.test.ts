import { CFB } from "@e965/xlsx";
import { gzipSync, unzipSync, zipSync } from "fflate";
import { expect, test } from "vitest";
import { parse } from "../../../lib/documents/parse.ts";
import { containerOf } from "../../../lib/documents/signature.ts";
import { makePdf } from "./make-pdf.ts";
import { convert, edited, fixture } from "./samples.ts";

const SCAN = "q 500 0 0 700 50 50 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q";
const DRM = '<encryption><CipherReference URI="OEBPS/sections/section0001.xhtml"/></encryption>';

/** A DOCX whose directory says that its first part unpacks to 2 GiB. */
function declaredBomb() {
  const bytes = Buffer.from(zipSync(unzipSync(fixture("report.docx")), { level: 0 }));
  bytes.writeUInt32LE(2 ** 31, bytes.indexOf("PK\x01\x02") + 24);
  return bytes;
}

/** A compound file with one stream of this name. */
function wrapped(stream: string) {
  const file = CFB.utils.cfb_new();
  CFB.utils.cfb_add(file, stream, Buffer.alloc(5000));
  return CFB.write(file, { type: "buffer" });
}

test.for([
  ...["pdf", "doc", "odt", "xls"].map((format) => [`locked.${format}`, fixture(`locked.${format}`), "it is encrypted"]),
  ["locked.docx", wrapped("EncryptedPackage"), "it is encrypted"],
  ["old.ppt", wrapped("PowerPoint Document"), "it is a PowerPoint 97–2003 file"],
  ["drm.epub", edited("report.epub", { "META-INF/encryption.xml": () => DRM }), "it is encrypted with DRM"],
  ["scan.pdf", makePdf([{ content: SCAN }]), "it has no text layer, so it is probably scanned"],
  ["bomb.docx", declaredBomb(), "it unpacks to more than 500 MiB"],
  ["huge.pdf", new Uint8Array(101 * 2 ** 20), "it is too large (101 MiB; the limit is 100 MiB)"],
  ["empty.docx", "", "it is empty"],
  ["photo.pdf", Buffer.from("89504e470d0a1a0a0000000d", "hex"), "it is not a known kind of document"],
  ["files.docx", zipSync({ "a.txt": new Uint8Array(1) }), "it is a ZIP archive, but not a known kind"],
  ["manual.pdf.gz", gzipSync(makePdf(["Packed"])), "it is a gzip file"],
  ["letter.doc", "{\\rtf1 Hello}", "it is an RTF file"],
  ["cut.csv", 'a,b\n1,2\n3,"four', "the quoted value on line 3 does not close"],
])("%s is refused by name, with the cause", async ([name, content, cause]) => {
  await expect(convert(content, name)).rejects.toMatchObject({
    name: "Problem",
    message: expect.stringContaining(`Cannot read ${name}: ${cause}`),
  });
});

test.for([
  "report.pdf",
  "report.docx",
  "report.doc",
  "report.odt",
  "report.epub",
  "sales.xlsx",
  "sales.xls",
  "slides.pptx",
])("%s, cut off anywhere, says so or has lost nothing", async (name) => {
  const bytes = fixture(name);
  const format = containerOf(bytes);
  const whole = await parse({ format, bytes });
  expect(whole).toHaveProperty("markdown");
  for (let part = 1; part < 40; part++) {
    const outcome = await parse({ format, bytes: bytes.subarray(0, Math.floor((bytes.length * part) / 40)) });
    expect(outcome).toEqual("cause" in outcome ? { cause: expect.stringContaining("cut off") } : whole);
  }
});

test("a document cannot pull in another file as an XML entity", async () => {
  const entity = `<!DOCTYPE x [<!ENTITY e SYSTEM "file://${import.meta.filename}">]><office:document-content`;
  const book = edited("report.odt", {
    "content.xml": (xml) => xml.replace("<office:document-content", entity).replace("Rope report", "&e;"),
  });
  await expect(convert(book, "entity.odt")).rejects.toThrow("Cannot read entity.odt: it is cut off or damaged.");
});
