import { agentNamed, loadApp } from '../../app/load-app.js';
import { asMermaidDiagram } from '../../graph/mermaid.js';
import type { CommonOptions } from '../command.js';
import { printJson, printResult } from '../terminal/output.js';

export async function action(name: string, options: CommonOptions): Promise<void> {
  const mermaid = asMermaidDiagram(agentNamed(await loadApp(options.app), name).strategy.typed());
  if (options.json) printJson({ agent: name, mermaid });
  else printResult(mermaid);
}
