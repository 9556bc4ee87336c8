import { join } from "node:path";
import { serial } from "../runtime/serial.ts";

export interface Page {
  /** The folder that holds its `main.tsx`. */
  dir: string;
  title: string;
}

const TYPES: Readonly<Record<string, string>> = {
  js: "text/javascript; charset=utf-8",
  css: "text/css; charset=utf-8",
};
const ICON = `data:image/svg+xml,${encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><rect x="4" y="1.5" width="8" height="13" rx="4" fill="none" stroke="#0969da" stroke-width="2.2" transform="rotate(35 8 8)"/></svg>',
)}`;

/** What a page's script and style sheet are called. Mounts of one name may have different pages. */
export function assetName(mount: string, { title }: Page): string {
  return `${mount}-${title.toLowerCase().replace(/\W+/g, "-")}`;
}

/** The same bytes for everyone: what a page shows comes from its routes. */
export function pageHtml(mount: string, page: Page): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1, interactive-widget=resizes-content">
<meta name="color-scheme" content="light dark">
<title>${page.title}</title>
<link rel="icon" href="${ICON}">
<link rel="stylesheet" href="/assets/${assetName(mount, page)}.css">
<script type="module" src="/assets/${assetName(mount, page)}.js"></script>
<body><noscript>This page needs JavaScript.</noscript></body>
</html>`;
}

/** Pi runs no build step, so a page is bundled in memory when it is first asked for. */
export class Bundles {
  readonly #built = new Map<string, Map<string, string>>();
  /** One build at a time, because each ends by stopping the bundler's process. */
  readonly #inTurn = serial();

  async answer(page: Page, extension: string): Promise<Response | undefined> {
    const type = Object.hasOwn(TYPES, extension) ? TYPES[extension] : undefined;
    if (!type) return undefined;
    const files = await this.#inTurn(() => this.#built.get(page.dir) ?? this.#build(page));
    return new Response(files.get(extension), { headers: { "Content-Type": type } });
  }

  async #build(page: Page): Promise<Map<string, string>> {
    const esbuild = await import("esbuild");
    try {
      const { outputFiles } = await esbuild.build({
        entryPoints: [join(page.dir, "main.tsx")],
        absWorkingDir: page.dir,
        outdir: "out",
        write: false,
        bundle: true,
        minify: true,
        format: "esm",
        target: ["chrome111", "firefox128", "safari16.4"],
        logLevel: "silent",
        // An installed pack has no tsconfig.json, and must not pick up one from a folder above it.
        tsconfigRaw: { compilerOptions: { jsx: "react-jsx", jsxImportSource: "preact" } },
      });
      const files = new Map(outputFiles.map(({ path, text }) => [path.slice(path.lastIndexOf(".") + 1), text]));
      this.#built.set(page.dir, files);
      return files;
    } finally {
      await esbuild.stop();
    }
  }
}
