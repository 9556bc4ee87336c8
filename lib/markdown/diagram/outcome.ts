export interface Drawing {
  kind: "drawn";
  svg: string;
  width: number;
  height: number;
  /** For those who cannot see it, such as "Flowchart diagram: Login". */
  label: string;
}

export type Outcome =
  | Drawing
  /** The source is at fault. `line` counts from 1, within the diagram. */
  | { kind: "invalid"; line: number; message: string }
  /** A limit or a failure, which says nothing about the source's syntax. */
  | { kind: "skipped"; message: string };
