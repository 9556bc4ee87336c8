import temml from "temml";
import temmlCss from "temml/dist/Temml-Local.css" with { type: "text" };

/** Characters of TeX in one document. */
const MAX_TOTAL_CHARS = 64 * 1024;
const MAX_BRACE_DEPTH = 12;
const MAX_ELEMENTS = 5000;
/** Definitions and a count of columns can ask for any amount of work. The rest would hide text from a reviewer. */
const REFUSED =
  /\\(?:[gex]?def|let|futurelet|(?:re)?newcommand|providecommand|[hv]?phantom|(?:math)?[lrc]lap|mathchoice|TextOrMath|f?colorbox|label|(?:eq)?ref)(?![a-zA-Z])|\\begin\s*\{align(?:ed)?at\*?\}(?!\s*\{\d\})/;

const sheet = new CSSStyleSheet();

/**
 * Shows each formula under `root` as MathML. That goes in a shadow root, so the document's text stays the TeX, which
 * comments quote and are anchored in. Temml builds nodes and sets styles through the DOM, which the CSP allows.
 */
export function typesetFormulas(root: HTMLElement): void {
  let budget = MAX_TOTAL_CHARS;
  for (const host of root.querySelectorAll<HTMLElement>(".math[data-tex]")) {
    const tex = host.dataset.tex ?? "";
    budget -= tex.length;
    if (budget < 0) return;
    const formula = !host.shadowRoot && toMathml(tex, host.classList.contains("display"));
    if (formula) show(formula, host);
  }
}

function toMathml(tex: string, displayMode: boolean): HTMLElement | undefined {
  if (REFUSED.test(tex) || braceDepth(tex) > MAX_BRACE_DEPTH) return undefined;
  const formula = document.createElement("span");
  try {
    // A bare % would begin a comment, and is meant as a percent sign.
    const escaped = tex.replace(/\\.|%/gs, (found) => (found === "%" ? "\\%" : found));
    temml.render(escaped, formula, { displayMode, throwOnError: true, wrap: "tex", maxSize: [4, 40], maxExpand: 500 });
  } catch {
    return undefined;
  }
  const elements = formula.querySelectorAll<MathMLElement>("*");
  if (elements.length > MAX_ELEMENTS || !formula.textContent.trim()) return undefined;
  // A colour suits one theme at most.
  for (const element of elements) element.style.removeProperty("color");
  return formula;
}

function braceDepth(tex: string): number {
  let [depth, deepest] = [0, 0];
  for (const [found] of tex.matchAll(/\\.|[{}]/gs)) {
    if (found === "{") deepest = Math.max(deepest, ++depth);
    else if (found === "}") depth--;
  }
  return deepest;
}

function show(formula: HTMLElement, host: HTMLElement): void {
  if (sheet.cssRules.length === 0) sheet.replaceSync(temmlCss.replace(/@font-face\s*\{[^}]*\}/, ""));
  const source = document.createElement("slot");
  const backdrop = document.createElement("span");
  source.part.add("source");
  backdrop.part.add("backdrop");
  formula.part.add("formula");
  backdrop.setAttribute("aria-hidden", "true");
  backdrop.append(source);
  const shadow = host.attachShadow({ mode: "open" });
  shadow.adoptedStyleSheets = [sheet];
  shadow.append(backdrop, formula);
  host.style.setProperty("--chars", String(host.textContent.length));
  host.title = host.textContent;
  host.classList.add("typeset");
}
