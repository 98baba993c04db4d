// Code in the docs comes from files that CI compiles and runs. A block is preceded by
// `<!-- snippet: path -->` or `<!-- snippet: path#name -->`, where the name is that of a `// #region`.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';

const BLOCK = /(<!-- snippet: ([^\s#]+)(?:#(\S+))? -->\n+)```(\w+)\n[\s\S]*?^```$/gm;
const MARKER = /^\s*\/\/ #(end)?region\b/;

function snippet(file: string, region?: string): string {
  let lines = readFileSync(file, 'utf8').trimEnd().split('\n');
  if (region) {
    const start = lines.findIndex((line) => line.trim() === `// #region ${region}`);
    const indent = lines[start]?.search(/\S/) ?? 0;
    const end = lines.findIndex((line, index) => index > start && line.indexOf('// #endregion') === indent);
    if (start < 0 || end < 0) throw new Error(`${file} has no region "${region}".`);
    lines = lines.slice(start, end).map((line) => line.slice(indent));
  }
  return lines
    .filter((line) => !MARKER.test(line))
    .join('\n')
    .trim();
}

const check = process.argv.includes('--check');
const pages = ['README.md', 'CONTRIBUTING.md', ...readdirSync('docs').map((name) => `docs/${name}`)];
const problems: string[] = [];

for (const page of pages.filter((name) => name.endsWith('.md'))) {
  const text = readFileSync(page, 'utf8');
  const filled = text.replace(
    BLOCK,
    (_block, marker: string, file: string, region: string | undefined, language: string) =>
      `${marker}\`\`\`${language}\n${snippet(file, region)}\n\`\`\``,
  );
  if (/^```(ts|typescript)$/m.test(text.replace(BLOCK, '')))
    problems.push(`${page} has TypeScript that comes from no file.`);
  if (filled === text) continue;
  if (check) problems.push(`${page} is out of date. Run "npm run docs".`);
  else writeFileSync(page, filled);
}
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
