export * from '../../../examples/travel/tools.js';
