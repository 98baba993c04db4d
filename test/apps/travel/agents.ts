import { agent } from 'polder';
import { advisor, TravelRequest } from '../../../examples/travel/agents.js';

export { travel } from '../../../examples/travel/agents.js';
export const hasty = agent({ name: 'hasty', input: TravelRequest, maxIterations: 1, strategy: advisor });
