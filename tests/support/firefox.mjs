// Firefox, through Puppeteer: Playwright drives only its own patched build.

import puppeteer from "puppeteer-core";
import { findProgram } from "./browser.mjs";

/** `FIREFOX`, else one on the PATH. */
export const firefoxProgram = process.env.FIREFOX ?? findProgram("firefox-esr", "firefox");

/** Starts Firefox with an empty profile, until the test `t` ends. */
export async function launchFirefox(t) {
  const browser = await puppeteer.launch({
    browser: "firefox",
    executablePath: firefoxProgram,
    env: { PATH: process.env.PATH, HOME: process.env.HOME },
    defaultViewport: { width: 1280, height: 800 },
    timeout: 90_000,
  });
  t.after(() => browser.close());
  return browser;
}
