// Rendering runs on Pi's own thread. Past a limit, the source is shown plainly. Every limit counts the input, never
// time, because comments are anchored in the output and the same plan must always give the same text.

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

export const MAX_DIAGRAM_CHARS = 8 * 1024;
export const MAX_DIAGRAM_LINE_CHARS = 500;
export const MAX_DIAGRAM_DEPTH = 6;
/** Boxes, groups and arrows in one diagram. */
export const MAX_DIAGRAM_PARTS = 120;
export const MAX_DIAGRAM_TOTAL_PARTS = 480;
export const MAX_DIAGRAMS = 24;
