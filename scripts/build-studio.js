// Builds the studio into dist/studio/, with the licences of the libraries that end up in it.
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

const OUT = 'dist/studio';

const { metafile } = await build({
  entryPoints: [
    { in: 'src/studio/main.tsx', out: 'studio' },
    { in: 'src/studio/styles/index.css', out: 'studio' },
  ],
  outdir: OUT,
  bundle: true,
  minify: true,
  format: 'iife',
  target: ['chrome123', 'firefox120', 'safari17.5'],
  // The font goes into the style sheet, so that a page in one file has it too.
  loader: { '.woff2': 'dataurl' },
  legalComments: 'none',
  banner: { js: '/*! The licences of the libraries in this file are in licences.txt of the package "polder". */' },
  metafile: true,
  logLevel: 'warning',
});
copyFileSync('src/studio/index.html', join(OUT, 'index.html'));

function licenceOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const file = readdirSync(folder).find((one) => /^licen[cs]e/i.test(one));
  if (!file) throw new Error(`${name} has no licence file to ship with the studio.`);
  return `${name} ${version} (${license})\n\n${readFileSync(join(folder, file), 'utf8').trim()}\n`;
}

const folders = Object.keys(metafile.inputs).flatMap(
  (file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [],
);
// dagre's build has graphlib inside it.
const packages = [...new Set([...folders, 'node_modules/@dagrejs/graphlib'])].sort();
writeFileSync(join(OUT, 'licences.txt'), packages.map(licenceOf).join(`\n${'-'.repeat(80)}\n\n`));
