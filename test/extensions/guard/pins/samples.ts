/** Characters that the model reads and a person does not see. */
export const HIDDEN = "\u200b\u2060\u202e\u{e0041}\u{e0100}\ufe0f\u3164\u00ad\u0007\u009f\ue000";
