/** Where a run of text stands in a table that the PDF declares. The numbers are only ids. */
export interface TaggedCell {
  table: number;
  row: number;
  cell: number;
}

interface Tag {
  role?: string;
  id?: string;
  children?: Tag[];
}

/** For a tagged PDF, the cell of each run of marked content that is in a table. An inner table is part of its cell. */
export function taggedCellsOf(tree: Tag | null): Map<string | undefined, TaggedCell> {
  const outermost = (tag: Tag, is: (tag: Tag) => unknown): Tag[] =>
    (tag.children ?? []).flatMap((child) => (is(child) ? child : outermost(child, is)));
  const tagged = (tag: Tag, role: RegExp): Tag[] => outermost(tag, (child) => role.test(child.role ?? ""));
  const taggedCells = new Map<string | undefined, TaggedCell>();
  for (const [table, tableTag] of tagged(tree ?? {}, /^Table$/).entries()) {
    const rows = tagged(tableTag, /^TR$/).map((rowTag) => tagged(rowTag, /^T[DH]$/));
    // A single column is a box around ordinary text.
    if (rows.every((cells) => cells.length < 2)) continue;
    for (const [row, cells] of rows.entries()) {
      for (const [cell, cellTag] of cells.entries()) {
        const taggedCell = { table, row, cell };
        for (const { id } of outermost(cellTag, (child) => child.id)) taggedCells.set(id, taggedCell);
      }
    }
  }
  return taggedCells;
}
