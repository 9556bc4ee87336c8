/** Turns the names of the project's files into links to their code. The text stays as it is, and so do its offsets. */
export function linkToCode(root: HTMLElement, files: readonly string[]): void {
  for (const element of root.querySelectorAll<HTMLElement>(":not(pre) > code, .path")) {
    const name = element.matches(".path") ? element.title : element.textContent;
    if (!files.includes(name) || element.closest("a, .path > *")) continue;
    const link = Object.assign(document.createElement("a"), {
      href: `code?${new URLSearchParams({ path: name })}`,
      target: "_blank",
      rel: "noreferrer",
      className: "code-link",
      // Or a selection could not start on it.
      draggable: false,
    });
    element.replaceWith(link);
    link.append(element);
  }
}
