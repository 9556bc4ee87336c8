import { expect, test } from "vitest";
import { marked, select, startReview } from "../../extensions/plan/review.ts";
import { openPage, seriousViolations } from "../../support/browser.ts";

const PLAN = String.raw`# Rate limits

The cost is $a*b + c*d$ per call[^cost], or $5 to $10 a day. Press <kbd>Ctrl</kbd>+<kbd>C</kbd>.<br>Up to $50% \cdot \hat x'$.

$$
\begin{aligned} t &= \sum_{i=1}^{n} \frac{w_i}{\sqrt{r}} \\ \overline{u} &= \boxed{\color{white} \begin{pmatrix} 1 & 0 \\ 0 & 1 \end{pmatrix}} \end{aligned}
$$

$$ ${"x_1 + ".repeat(20)}y$$

As source: $\frac{a*b*c$, $\def\a{\a\a}\a$, $\phantom{unseen} x$, $\href{https://a.example}{x}$, $\begin{alignat}{999999999}a\end{alignat}$.

<details><summary>Alternatives</summary>

A token bucket.

[^cost]: Measured in March.
</details>
`;

test("a page typesets formulas within its CSP, quotes them as written, and opens a fold for its footnote", async () => {
  const { owner } = await startReview({ plan: PLAN });
  const page = await openPage(owner.url, { viewport: { width: 360, height: 740 } });
  await page.locator(".prose math").first().waitFor();
  expect(await page.locator(".prose .math math").count()).toBe(4);
  expect(await page.locator(".math:not(.typeset)").allTextContents()).toEqual(
    /As source: (.*)\./.exec(PLAN)[1].split(", "),
  );
  expect(await page.locator("math").nth(1).textContent()).toContain("%⋅");
  expect(await page.locator("mfrac").evaluate((one) => one instanceof MathMLElement)).toBe(true);
  expect(await page.locator("main").evaluate((main) => main.scrollWidth)).toBe(360);
  expect(await seriousViolations(page)).toEqual([]);

  expect(await page.getByText("Measured in March.").isVisible()).toBe(false);
  await page.getByRole("link", { name: "[cost]" }).click();
  expect(await page.getByText("Measured in March.").isVisible()).toBe(true);
  expect(page.url()).not.toContain("#footnote");

  await select(page, "cost is", "per call");
  await page.keyboard.press("c");
  await expect.poll(() => marked(page, "active")).toEqual(["cost is $a*b + c*d$ per call"]);
  expect(page.problems).toEqual([]);
});
