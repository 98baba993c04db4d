export { blackboard } from './blackboard.js';
export { contractNet } from './contract-net.js';
export { none, sequential } from './graphs.js';
export { handoff } from './handoff.js';
export { hierarchical } from './supervisor.js';
export { market, type MarketOptions } from './market.js';
export { swarm } from './swarm.js';
