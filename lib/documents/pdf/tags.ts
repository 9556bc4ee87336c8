/** Where a piece of text stands in a table that the PDF declares. The numbers only tell them apart. */
export interface Place {
  table: number;
  row: number;
  cell: number;
}

interface Tag {
  role?: string;
  id?: string;
  children?: Tag[];
}

/** For a tagged PDF, the place of each run of marked content that is in a table. An inner table is part of its cell. */
export function placesOf(tree: Tag | null): Map<string | undefined, Place> {
  const outermost = (tag: Tag, is: (tag: Tag) => unknown): Tag[] =>
    (tag.children ?? []).flatMap((child) => (is(child) ? child : outermost(child, is)));
  const tagged = (tag: Tag, role: RegExp): Tag[] => outermost(tag, (child) => role.test(child.role ?? ""));
  const places = new Map<string | undefined, Place>();
  for (const [table, tableTag] of tagged(tree ?? {}, /^Table$/).entries()) {
    const rows = tagged(tableTag, /^TR$/).map((rowTag) => tagged(rowTag, /^T[DH]$/));
    // A single column is a box around ordinary text.
    if (rows.every((cells) => cells.length < 2)) continue;
    for (const [row, cells] of rows.entries()) {
      for (const [cell, cellTag] of cells.entries()) {
        const place = { table, row, cell };
        for (const { id } of outermost(cellTag, (child) => child.id)) places.set(id, place);
      }
    }
  }
  return places;
}
