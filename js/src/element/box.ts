/** Default styles for an element of the page, which any rule of the page outranks and a strict CSP allows. */
export function styleBox(element: HTMLElement, css: string): void {
  if (element.shadowRoot) return;
  const root = element.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`${css}:host([hidden]){display:none!important}`);
  root.adoptedStyleSheets = [sheet];
  root.append(document.createElement("slot"));
}
