// The shop's own script: its JSON API, its cart and the badge. It knows nothing of the assistant.

export async function api(path, body) {
  const request = body && {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`/api/${path}`, { cache: "no-store", ...request });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.message), { code: answer.code });
  return answer;
}

const listeners = new Set();
const otherTabs = new BroadcastChannel("cart");

async function redraw({ lines }) {
  document.querySelector("#cart-count").textContent = lines.reduce((count, line) => count + line.quantity, 0);
  for (const listener of listeners) listener();
  if (!document.querySelector("[data-live]")) return;
  const page = new DOMParser().parseFromString(await (await fetch(location.pathname)).text(), "text/html");
  document.querySelector("[data-live]").replaceWith(page.querySelector("[data-live]"));
}

async function edit(path, body) {
  const contents = await api(path, body);
  otherTabs.postMessage(contents);
  await redraw(contents);
}

export const cart = {
  get: () => api("cart"),
  add: (variant, quantity) => edit("cart/change", { variant, by: quantity }),
  remove: (variant, quantity) => edit("cart/change", { variant, by: -quantity }),
  applyCoupon: (code) => edit("cart/coupon", { code }),
  checkoutUrl: () => "/checkout",
  subscribe(listener) {
    listeners.add(listener);
    return () => listeners.delete(listener);
  },
};

otherTabs.addEventListener("message", ({ data }) => redraw(data));
// Back shows the page as it was left, with the cart of that moment.
addEventListener("pageshow", async ({ persisted }) => {
  if (persisted || performance.getEntriesByType("navigation")[0].type === "back_forward") {
    await redraw(await cart.get());
  }
});
document.addEventListener("change", ({ target }) => {
  if (target.dataset.image) document.querySelector(".product > img").src = target.dataset.image;
});
