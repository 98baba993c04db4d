import { defineConfig } from 'polder/config';
import { replyTo } from './replies.js';

export default defineConfig({ demo: replyTo });
