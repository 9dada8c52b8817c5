import init, { Job, Model } from "../../../generated/embed-relaxed.js";
import { serveEmbeddings } from "./serve.ts";

serveEmbeddings({ default: init, Job, Model });
