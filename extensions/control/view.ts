// What the home page is sent. Types only, so that the browser code can share them.

export interface Overview {
  command: string;
  version: string;
  name: string;
  busy: boolean;
  facts: Record<string, string>;
  /** What waits for the person, with the page where it is dealt with. */
  waiting: { text: string; page?: string }[];
  commands: { key: string; name: string; description: string; usage: Record<string, string>; page?: string }[];
  off: { name: string; about: string }[];
}
