import init, { handle } from "../../generated/files.js";
import { serve } from "./serve.ts";

serve({ default: init, handle });
