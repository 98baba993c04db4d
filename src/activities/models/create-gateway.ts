import { ModelError, type ModelGateway } from './gateway.js';

/** The part of polder.config.ts that concerns models. */
export interface ModelsConfig {
  providers?: Record<string, never>;
}

export function createGateway(_config: ModelsConfig, _env: NodeJS.ProcessEnv): ModelGateway {
  return {
    complete: ({ model }) => Promise.reject(new ModelError('ModelFailed', `No provider serves "${model}".`)),
  };
}
