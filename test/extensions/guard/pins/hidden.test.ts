import { expect, test } from "vitest";
import { cleanText, reveal } from "../../../../extensions/guard/pins/hidden.ts";
import { HIDDEN } from "./samples.ts";

test("hidden characters go, and ordinary text in any script stays", () => {
  expect(cleanText(`a${HIDDEN}\x1b[8mb\r\nc`)).toBe("ab\nc");
  const ordinary = "Größe\t日本語 مرحبا e\u0301 🙂\n";
  expect([cleanText(ordinary), reveal(ordinary)]).toEqual([ordinary, ordinary]);
  expect(reveal("a\u200b\u{e0041}\r")).toBe("a\\u{200b}\\u{e0041}\\u{d}");
});
