export default function (pi) {
  pi.registerCommand("reload-now", { handler: (_argument, ctx) => ctx.reload() });
  pi.registerCommand("to-first-answer", {
    handler: (_argument, ctx) =>
      ctx.navigateTree(ctx.sessionManager.getBranch().find(({ message }) => message?.role === "assistant").id),
  });
}
