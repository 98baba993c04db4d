import { createWorker } from '../dist/worker.js';
import { serve, settings } from './serve.js';

const { address, ...options } = settings;
process.env.TEMPORAL_ADDRESS = address;
await serve(await createWorker(options));
