import { attribute, children } from "./archive.ts";

/** An Office equation on one line, as in `x=(a+b)/2`. */
export function linearText(element: Element): string {
  const name = element.localName;
  const each = (child?: string): string[] => children(element, child).map(linearText);
  const part = (child: string): string => each(child).join("");
  const script = (mark: string, child: string): string => part(child) && mark + grouped(part(child));
  const scripts = (): string => script("_", "sub") + script("^", "sup");
  const option = (key: string, usual: string): string => {
    const [given] = children(children(element, `${name}Pr`)[0], key);
    return given ? attribute(given, "val") : usual;
  };
  switch (name) {
    case "t":
      return element.textContent;
    case "del":
      return "";
    case "f":
      return `${grouped(part("num"))}${option("type", "") === "noBar" ? "¦" : "/"}${grouped(part("den"))}`;
    case "sSub":
    case "sSup":
    case "sSubSup":
      return part("e") + scripts();
    case "sPre":
      return `${scripts()} ${part("e")}`;
    case "limLow":
    case "limUpp":
      return part("e") + script(name === "limLow" ? "_" : "^", "lim");
    case "nary":
      return `${option("chr", "∫")}${scripts()} ${part("e")}`;
    case "rad":
      return part("deg") ? `(${part("e")})^(1/${grouped(part("deg"))})` : `√(${part("e")})`;
    case "d":
      return option("begChr", "(") + each("e").join(option("sepChr", "|")) + option("endChr", ")");
    case "func":
      return `${part("fName")} ${part("e")}`;
    case "acc":
    case "bar":
      return grouped(part("e")) + option("chr", name === "acc" ? "\u0302" : "\u0305");
    case "mr":
      return each("e").join(", ");
    case "m":
    case "eqArr":
    case "oMathPara":
      return each().filter(Boolean).join("; ");
    default:
      return each().reduce(joined, "");
  }
}

function grouped(text: string): string {
  return /^(?:[\d.]+|.|\([^()]*\))$/u.test(text) ? text : `(${text})`;
}

/** Without a space, x² and then 3 would read as x^23. */
function joined(before: string, after: string): string {
  return /[/^_](?:[\d.]+|\p{L})$/u.test(before) && /^[\p{L}\p{N}]/u.test(after) ? `${before} ${after}` : before + after;
}
