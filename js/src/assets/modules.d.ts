/** Modules that the build provides. */

declare module "virtual:assets" {
  /** An asset's key, such as `sdk.wasm` → its content-hashed file in dist/cdn/. */
  export const files: Readonly<Record<string, string>>;
  /** Script tag: the URL of a file beside the assets. */
  export const home: string | undefined;
  /** npm: an asset's key → the lazy chunk that holds it as base64. */
  export const embedded: Readonly<Record<string, () => Promise<{ default: string }>>> | undefined;
}

declare module "*.css" {
  const minified: string;
  export default minified;
}
