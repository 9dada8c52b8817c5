/** The one place that decides which URLs from a model or a tool may be loaded or linked to. */

export interface UrlPolicy {
  /** Loading an image sends its URL away with no click, so only trusted origins may get one. */
  imageUrl(url: string | undefined): string | undefined;
  linkUrl(url: string | undefined): string | undefined;
}

const LINK_SCHEMES = /^(https?|mailto|tel):$/;

export function createUrlPolicy(imageOrigins: readonly string[] = []): UrlPolicy {
  const origins = new Set([location.href, ...imageOrigins].map((origin) => parse(origin)?.origin));
  // Opaque origins (data:, file:, a sandboxed page) all have this name.
  origins.delete("null");
  return {
    imageUrl(url) {
      const parsed = parse(url);
      return parsed && origins.has(parsed.origin) ? parsed.href : undefined;
    },
    linkUrl(url) {
      const parsed = parse(url);
      return parsed && LINK_SCHEMES.test(parsed.protocol) ? parsed.href : undefined;
    },
  };
}

function parse(url: string | undefined): URL | undefined {
  if (!url || !URL.canParse(url, document.baseURI)) return undefined;
  const parsed = new URL(url, document.baseURI);
  // `https://shop.example@other.example` poses as a site that it is not.
  return parsed.username || parsed.password ? undefined : parsed;
}

/** A link to a URL that the policy has passed. Other sites open in a new tab and learn nothing of this page. */
export function createLink(href: string): HTMLAnchorElement {
  const link = document.createElement("a");
  link.href = href;
  if (href.startsWith("http") && link.origin !== location.origin) {
    link.target = "_blank";
    link.rel = "noopener noreferrer";
  }
  return link;
}
