import init, { Job, Model } from "../../../generated/embed.js";
import { serveEmbeddings } from "./serve.ts";

serveEmbeddings({ default: init, Job, Model });
