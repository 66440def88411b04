import type { Job } from "./work";
import { serve } from "./workers";

serve(async (job: Job) => (await import("./work")).work(job));
