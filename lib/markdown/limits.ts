// Past a limit, the source is shown plainly. Comments are anchored in the output, so the same plan must always give
// the same text: only diagrams have a time limit, as their text does not depend on whether they are drawn.

export const MAX_LINES = 50_000;
/** Times the parser looks at a line. Some quotes make it read the rest of the document again and again. */
export const MAX_LINE_VISITS = 300_000;
/** Blocks, list items and table cells, opened or closed. Short rows are padded, so a small source can ask for millions. */
export const MAX_BLOCK_TOKENS = 200_000;
/** Lists, quotes and emphasis inside one another. A list takes two levels. */
export const MAX_NESTING = 32;
/** Characters of all link targets and titles. One reference can be repeated without end. */
export const MAX_LINK_CHARS = 2 * 1024 * 1024;

/** Some grammars take quadratic time in the length of a word, a run of blanks, a line or a block. */
export const MAX_HIGHLIGHT_RUN_CHARS = 128;
export const MAX_HIGHLIGHT_LINE_CHARS = 500;
export const MAX_HIGHLIGHT_BLOCK_CHARS = 8 * 1024;
export const MAX_HIGHLIGHT_TOTAL_CHARS = 128 * 1024;

export const MAX_FORMULA_CHARS = 2000;
export const MAX_FORMULA_LINES = 60;

export const MAX_DIAGRAM_CHARS = 16 * 1024;
/** Boxes in one diagram, and again its arrows. */
export const MAX_DIAGRAM_PARTS = 300;
export const MAX_DIAGRAMS = 50;
export const MAX_SVG_CHARS = 384 * 1024;
export const MAX_SVG_TOTAL_CHARS = 1536 * 1024;
export const DIAGRAM_HEAP_MIB = 256;
export const DIAGRAM_TIMEOUT_MS = 5000;
/** After this long on one document, no further diagram of it is begun. */
export const DIAGRAMS_TIMEOUT_MS = 15_000;
