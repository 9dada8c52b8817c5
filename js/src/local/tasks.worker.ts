import init, { handle } from "../../generated/tasks.js";
import { serve } from "./serve.ts";

serve({ default: init, handle });
