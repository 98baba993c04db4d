export * from './request-nodes.js';
export * from './tool-nodes.js';
export * from './single-run.js';
