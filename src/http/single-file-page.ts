// The studio in one file, with a run or a back-test inside it. It loads nothing, and needs no server.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { toJsonText } from '../core/text.js';
import { wellFormed } from '../core/well-formed.js';
import { packageRoot } from '../host/own-files.js';
import type { BacktestReport } from '../operations/backtest/report.js';
import type { RunData } from './shapes.js';

export type PageData = { run: RunData } | { backtest: BacktestReport };

function built(name: string): string {
  return readFileSync(join(packageRoot, 'dist', 'studio', name), 'utf8');
}

function hashSource(text: string): string {
  return `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
}

export function singleFilePage(data: PageData): string {
  const [script, style] = [built('studio.js'), built('studio.css')];
  const policy = `default-src 'none'; script-src ${hashSource(script)}; style-src ${hashSource(style)}; font-src data:; base-uri 'none'; form-action 'none'`;
  // With no "<" in it, the data cannot end the element that holds it.
  const json = toJsonText(wellFormed(data)).replaceAll('<', '\\u003c');
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<title>Polder</title>
<style>${style}</style>
<div id="studio"></div>
<noscript>This page needs JavaScript.</noscript>
<script id="data" type="application/json">${json}</script>
<script>${script}</script>
<script id="licences" type="text/plain">${built('licences.txt')}</script>
</html>
`;
}
