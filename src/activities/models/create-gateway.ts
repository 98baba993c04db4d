import { askDemo, type DemoReplies } from './demo.js';
import { ModelError, type ModelGateway } from './gateway.js';

/** The part of polder.config.ts that concerns models. */
export interface ModelsConfig {
  /** The canned replies of `demo/` models. */
  demo?: DemoReplies;
}

export function createGateway(config: ModelsConfig, _env: NodeJS.ProcessEnv): ModelGateway {
  return {
    complete: (request, attempt) =>
      request.model.startsWith('demo/')
        ? askDemo(config.demo, request, attempt)
        : Promise.reject(new ModelError('ModelFailed', `No provider serves "${request.model}".`)),
  };
}
