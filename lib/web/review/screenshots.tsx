import type { JSX } from "preact";
import { Failure } from "../api.ts";

/** Providers scale a longer side down to about this. */
const MAX_SIDE = 2000;
/** Under the limit of a request's body. */
const MAX_CHARS = 1_000_000;

/** The picture as base64 that fits a request: PNG where that does, since text stays sharp in it. */
export async function encodeScreenshot(file: File): Promise<string> {
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Failure(`${file.name || "This"} is not a picture that the browser can read.`);
  });
  const canvas = document.createElement("canvas");
  for (let scale = Math.min(1, MAX_SIDE / Math.max(bitmap.width, bitmap.height)); ; scale *= 0.75) {
    canvas.width = Math.ceil(bitmap.width * scale);
    canvas.height = Math.ceil(bitmap.height * scale);
    const context = canvas.getContext("2d");
    // JPEG would turn what is transparent black.
    if (context) context.fillStyle = "#fff";
    context?.fillRect(0, 0, canvas.width, canvas.height);
    context?.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
    for (const type of ["image/png", "image/jpeg"]) {
      const [, data = ""] = canvas.toDataURL(type, 0.88).split(",");
      if (data.length <= MAX_CHARS) return data;
    }
  }
}

export function Screenshots({ ids, onRemove }: { ids: string[]; onRemove?(id: string): void }): JSX.Element | null {
  if (ids.length === 0) return null;
  return (
    <span class="screenshots">
      {ids.map((id, at) => (
        <span key={id}>
          <a href={`images?id=${id}`} target="_blank" rel="noreferrer">
            <img src={`images?id=${id}`} alt={`Screenshot ${at + 1}`} />
          </a>
          {onRemove && (
            <button type="button" aria-label={`Remove screenshot ${at + 1}`} onClick={() => onRemove(id)}>
              ✕
            </button>
          )}
        </span>
      ))}
    </span>
  );
}
