// The manual is read in the repository and in node_modules/polder, so its links must lead somewhere in both.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, it } from 'vitest';

const pages = ['README.md', 'CONTRIBUTING.md', ...readdirSync('docs').map((name) => `docs/${name}`)].filter((name) =>
  name.endsWith('.md'),
);
// npm adds the last three to every package.
const shipped = [...JSON.parse(readFileSync('package.json', 'utf8')).files, 'README.md', 'LICENSE', 'package.json'];

const prose = (page) => readFileSync(page, 'utf8').replace(/^```[\s\S]*?^```$/gm, '');

/** As GitHub makes them from headings. */
const anchors = (page) =>
  [...prose(page).matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );

const links = pages.flatMap((page) =>
  [...prose(page).matchAll(/\]\(([^)\s]+)\)|(?:src|href)="([^"]+)"/g)]
    .map(([, markdown, html]) => markdown ?? html)
    .filter((target) => !/^[a-z]+:/.test(target))
    .map((target) => {
      const [path, anchor] = target.split('#');
      return { text: `${page}: ${target}`, file: path ? posix.join(posix.dirname(page), path) : page, anchor };
    }),
);

const linksWhere = (isWrong) => links.filter(isWrong).map(({ text }) => text);

it('links only to files that exist', () => {
  expect(links.map(({ file }) => file)).toContain('docs/tutorial.md');
  expect(linksWhere(({ file }) => !existsSync(file))).toEqual([]);
});

it('links only to headings that exist', () => {
  expect(linksWhere(({ file, anchor }) => anchor && existsSync(file) && !anchors(file).includes(anchor))).toEqual([]);
});

it('links only to files that the package ships', () => {
  expect(linksWhere(({ file }) => !shipped.some((entry) => `${file}/`.startsWith(`${entry}/`)))).toEqual([]);
});
