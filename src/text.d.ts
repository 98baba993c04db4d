// `"types": ["polder/text"]` in tsconfig.json gives imported text files their type.

declare module '*.md' {
  const text: string;
  export default text;
}

declare module '*.txt' {
  const text: string;
  export default text;
}
