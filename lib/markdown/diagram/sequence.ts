import { columns, encodeLabel, PAD, readLabel, widest, wrap } from "./label.ts";
import { statement, statementsOf, type Translation, unclosed, unreadable } from "./translation.ts";

const PARTICIPANT_NAME = String.raw`[^\s:,;<>+-](?:[^:,;<>+-]|-(?![->)]|x[\s\p{Lu}]))*?`;
const PARTICIPANT = statement`(participant|actor)\s+([^@]+?)(?:\s+as\s+(.+))?`;
const MESSAGE = statement`(${PARTICIPANT_NAME})\s*(<<)?(--?)(>>|>|x|\))\s*([+-]?)\s*(${PARTICIPANT_NAME})\s*:(.*)`;
const NOTE = statement`[Nn]ote\s+(left of|right of|over)\s+([^:]+):(.*)`;
const ACTIVATION = statement`(de)?activate\s+(${PARTICIPANT_NAME})`;
const BLOCK = statement`(loop|alt|opt|par|critical|break|rect|else|and|option|end)(?:\s+(.*))?`;
const NUMBERING = statement`autonumber(?:\s+(\d+)(?:\s+(\d+))?)?`;
// Models also put semicolons in a message's text, so one ends a statement only before another.
const SEPARATOR =
  /(?<![#&]\w+);(?=\s*(?:[^\s:;]+\s*--?(?:>>?|x|\))[^:;\n]+:|(?:participant|actor|(?:de)?activate) |[Nn]ote (?:over|left|right) |(?:end|else)\s*(?:;|$)))/gm;
const MARKERS: Readonly<Record<string, string>> = { ">": "none", x: "url(#cross)" };

interface Participant {
  index: number;
  kind: string;
  label: string[];
  /** In columns. The library spaces lifelines by their heads alone, so heads grow to make room for messages. */
  width: number;
}

class Reader {
  readonly #participants = new Map<string, Participant>();
  readonly #lines: string[] = [];
  readonly #css: string[] = [];
  readonly #open: string[] = [];
  #rows = 0;
  #notes = 0;
  /** Columns of the frame title that the next message has to make room for. */
  #titleWidth = 0;
  #numbering: { next: number; step: number } | undefined;
  /** The library hangs notes and frames on messages. Where one has none of its own, it gets an unseen row. */
  #last: "message" | "note" | "open" | "close" = "open";

  read(body: string): Translation {
    for (const line of statementsOf(body.replace(SEPARATOR, "\n"))) {
      if (!(this.#declaration(line) || this.#note(line) || this.#block(line) || this.#message(line)))
        throw unreadable(line);
    }
    if (this.#open.length > 0) throw unclosed(`“${this.#open.at(-1)}”`);
    const heads = [...this.#participants.values()].map(
      ({ kind, index, label, width }) =>
        `${kind} p${index} as ${encodeLabel(label.length > 2 ? [label.join(" ")] : label, width)}`,
    );
    const boxes = heads.length === 0 ? 0 : heads.length + this.#notes;
    return { lines: ["sequenceDiagram", ...heads, ...this.#lines], css: this.#css, boxes, arrows: this.#rows };
  }

  #participant(raw: string): Participant {
    const name = raw.trim();
    const index = this.#participants.size;
    const participant = this.#participants.get(name) ?? {
      index,
      kind: "participant",
      label: readLabel(name),
      width: 0,
    };
    this.#participants.set(name, participant);
    return participant;
  }

  #row(line: string, css: string, part = ""): void {
    this.#lines.push(line);
    this.#css.push(`:nth-child(${++this.#rows} of .message)${part}{${css}}`);
    this.#last = "message";
  }

  /** An unseen message between two lifelines. Only one to the same lifeline is drawn taller. */
  #spacer(from = 0, to = from + 1, activation = ""): void {
    const other = to < this.#participants.size ? to : Math.max(0, from - 1);
    this.#row(`p${from}->>${activation}p${other}: ${PAD}`, "display:none");
  }

  #declaration(line: string): boolean {
    const numbering = NUMBERING.exec(line);
    if (numbering) this.#numbering = { next: Number(numbering[1] ?? 1), step: Number(numbering[2] ?? 1) };
    const [, kind, name, label] = PARTICIPANT.exec(line) ?? [];
    if (name) Object.assign(this.#participant(name), { kind, label: readLabel(label ?? name) });
    const [, off, active] = ACTIVATION.exec(line) ?? [];
    if (active) this.#activate(this.#participant(active).index, off !== undefined);
    return Boolean(numbering ?? name ?? active);
  }

  /** The library knows only the short form: a sign on the message that starts or ends the bar. */
  #activate(index: number, off: boolean): void {
    const carrier = new RegExp(off ? `^(p${index}--?>>?)(?=p)` : String.raw`^(p\d+--?>>?)(?=p${index}:)`);
    const previous = this.#lines.at(-1) ?? "";
    if (carrier.test(previous)) this.#lines[this.#lines.length - 1] = previous.replace(carrier, off ? "$1-" : "$1+");
    else if (off) this.#spacer(index, index + 1, "-");
    else this.#spacer(Math.abs(index - 1) % this.#participants.size, index, "+");
  }

  #note(line: string): boolean {
    const [, place, names, text = ""] = NOTE.exec(line) ?? [];
    if (!names) return false;
    const indexes = names.split(",").map((name) => this.#participant(name).index);
    if (this.#last === "open" || this.#last === "close") this.#spacer(indexes[0], indexes[1]);
    // A note's box holds one line, so a longer note is a stack of them.
    const rows = wrap(readLabel(text), 60);
    for (const row of rows)
      this.#lines.push(`Note ${place} p${indexes.join(",p")}: ${encodeLabel([row], widest(rows))}`);
    this.#notes++;
    this.#last = "note";
    return true;
  }

  #block(line: string): boolean {
    const [, keyword, text] = BLOCK.exec(line) ?? [];
    if (!keyword || (keyword === "end" && text)) return false;
    const label = text ? encodeLabel([readLabel(text).join(" ")]) : "";
    if (keyword !== "rect") this.#titleWidth = Math.max(this.#titleWidth, text ? columns(line) : 0);
    const divides = ["else", "and", "option"].includes(keyword);
    if (keyword === "end" || divides) {
      const block = divides ? this.#open.at(-1) : this.#open.pop();
      if (!block || (divides && block === "rect")) return false;
      if (block === "rect") return true;
      if (this.#last !== "message" || /^(p\d+)\W+\1:/.test(this.#lines.at(-1) ?? "")) this.#spacer();
      this.#lines.push(divides ? `else ${label}` : "end");
      this.#last = divides ? "open" : "close";
      return true;
    }
    this.#open.push(keyword);
    // A rect only tints its background.
    if (keyword === "rect") return true;
    if (this.#last === "open" && this.#lines.length > 0) this.#spacer();
    this.#lines.push(`${keyword} ${label}`);
    this.#last = "open";
    return true;
  }

  #message(line: string): boolean {
    const [, source, both, stroke, head = "", activation, target, text = ""] = MESSAGE.exec(line) ?? [];
    if (!source || !target) return false;
    const [from, to] = [this.#participant(source), this.#participant(target)];
    const numbering = this.#numbering;
    const label = readLabel(text);
    if (numbering) {
      label[0] = `${numbering.next}. ${label[0]}`;
      numbering.next += numbering.step;
    }
    const rows = wrap(label, 40);
    const room = Math.max(widest(rows), this.#titleWidth * (from === to ? 1.6 : 0.6));
    const span = Math.max(1, Math.abs(from.index - to.index));
    for (const end of [from, to]) end.width = Math.max(end.width, Math.ceil((room * 0.8) / span) - 6);
    this.#titleWidth = 0;
    for (let free = this.#last === "message" ? 2 : 1; free < rows.length; free += 2) this.#spacer(from.index, to.index);
    // The library centres a label on the arrow. Blank lines below lift it clear.
    const lifted = from === to ? rows : [...rows, ...rows.slice(1).fill("")];
    const markers = `${both ? "marker-start:url(#head);" : ""}${MARKERS[head] ? `marker-end:${MARKERS[head]}` : ""}`;
    const arrow = `${stroke}${head === ")" ? ">" : ">>"}${activation}`;
    this.#row(`p${from.index}${arrow}p${to.index}: ${encodeLabel(lifted)}`, markers, ">*");
    return true;
  }
}

export function translateSequence(body: string): Translation {
  return new Reader().read(body);
}
