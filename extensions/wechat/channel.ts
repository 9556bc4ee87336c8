// What the chat needs of a messenger. `ilink/channel.ts` is WeChat's; another messenger is one more such file.

export interface Attachment {
  kind: "image" | "file" | "voice" | "video";
  /** As the sender gave it. */
  name?: string;
  /** What `download` needs, as JSON. */
  source: unknown;
}

export interface Inbound {
  id: string;
  isFromOwner: boolean;
  /** Replies must carry the newest one. */
  replyToken?: string;
  /** With any voice message's transcript. */
  text: string;
  /** The message that it answers: its text or, failing that, its id. */
  quote?: { text?: string; id?: string };
  attachments: Attachment[];
}

export type Outbound = { text: string } | { name: string; bytes: Buffer };

export interface Channel {
  readonly name: string;
  readonly limits: {
    /** Per message. */
    chars: number;
    /** How many messages the bot may send for each one from the owner. */
    sends: number;
    gapMs: number;
    bytes: number;
  };
  /** Waits for messages after `cursor`. It may return none. */
  receive(cursor: string, signal: AbortSignal): Promise<{ cursor: string; messages: Inbound[] }>;
  download(attachment: Attachment, signal: AbortSignal): Promise<Buffer>;
  /** To the owner, and nobody else. Returns the message's id if the service confirmed it. */
  send(message: Outbound, replyToken: string | undefined, signal: AbortSignal): Promise<string | undefined>;
  /** These two are best effort, and never reject. The typing indicator has to be renewed while it is on. */
  showTyping(on: boolean, replyToken: string | undefined): Promise<void>;
  showOnline(on: boolean): Promise<void>;
}

/**
 * `expired`: the login is no longer good. `refused`: the service said no, and asking again makes it worse. `unsure`: it
 * may have been done. `failed`: it was not done, and may work later.
 */
type ChannelErrorKind = "expired" | "refused" | "unsure" | "failed";

export class ChannelError extends Error {
  readonly kind: ChannelErrorKind;

  constructor(kind: ChannelErrorKind, message: string) {
    super(message);
    this.kind = kind;
  }
}

export function errorKind(error: unknown): ChannelErrorKind {
  return (error as Partial<ChannelError>).kind ?? "failed";
}

/** How long to wait after a failure that follows `earlier` others. */
export function backoffMs(earlier: number): number {
  return Math.min(500 * 2 ** earlier, 60_000);
}
