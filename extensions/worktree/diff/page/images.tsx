import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { inBytes } from "../../../../lib/web/bytes.ts";
import type { Image, Images } from "../view.ts";

export function ImagePair({ path, images }: { path: string; images: Images }): JSX.Element {
  return (
    <div class="images">
      {images.before && <Figure key={`before ${images.version}`} label="Before" path={path} image={images.before} />}
      {images.after && <Figure key={`after ${images.version}`} label="After" path={path} image={images.after} />}
    </div>
  );
}

function Figure({ label, path, image }: { label: string; path: string; image: Image }): JSX.Element {
  const [pixels, setPixels] = useState<string>();
  const [isBroken, setBroken] = useState(false);
  const isShown = "url" in image && !isBroken;
  return (
    <figure class={label.toLowerCase()}>
      <figcaption>
        <strong>{label}</strong>{" "}
        <span class="muted">{isShown && [pixels, inBytes(image.size)].filter(Boolean).join(" · ")}</span>
      </figcaption>
      {isShown ? (
        <img
          src={image.url}
          alt={`${path}, ${label.toLowerCase()}`}
          onLoad={({ currentTarget }) => setPixels(`${currentTarget.naturalWidth} × ${currentTarget.naturalHeight}`)}
          onError={() => setBroken(true)}
        />
      ) : (
        <p class="muted">{"missing" in image ? image.missing : "This browser cannot draw it."}</p>
      )}
    </figure>
  );
}
