/** The one error class: `code` is stable, and the message names the cause and the fix. */
export class ChatOverlayError extends Error {
  override name = "ChatOverlayError";
  code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
