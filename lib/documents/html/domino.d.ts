// The package declares its types under its former name, "domino".
declare module "@mixmark-io/domino" {
  export function createDocument(html: string, force: true): Document;
}
