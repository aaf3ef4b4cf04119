// Starts `bricklint server`, and shows the rule pages that its diagnostics link to.

import { commands, type ExtensionContext, type Uri, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

// Files are chosen by name, since another extension may own their language, or none may.
const SPECS = "**/*.{json,jsonc,yml,yaml,tf,tofu,tfvars,py,j2,toml}";

let client: LanguageClient | undefined;
let restarting: Promise<void> = Promise.resolve();

export function activate(context: ExtensionContext): Promise<void> {
  context.subscriptions.push(
    commands.registerCommand("bricklint.restart", restart),
    workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("bricklint") && restart()),
    workspace.registerTextDocumentContentProvider("bricklint-rule", { provideTextDocumentContent: rulePage }),
  );
  return restart();
}

export async function deactivate(): Promise<void> {
  const running = client;
  client = undefined;
  if (running?.isRunning()) await running.dispose();
}

// One restart waits for another, so that no server is left running unseen.
function restart(): Promise<void> {
  restarting = restarting.then(deactivate).then(start, start);
  return restarting;
}

async function start(): Promise<void> {
  const settings = workspace.getConfiguration("bricklint");
  const command = settings.get("path", "bricklint");
  const args = ["server", ...settings.get<string[]>("args", [])];
  client = new LanguageClient("bricklint", { command, args }, { documentSelector: [{ scheme: "file", pattern: SPECS }] });
  try {
    await client.start();
  } catch {
    void window.showErrorMessage(`Cannot start "${command} server". Install bricklint, or set bricklint.path.`);
  }
}

async function rulePage(uri: Uri): Promise<string | undefined> {
  const page = await client?.sendRequest<{ text: string } | null>("workspace/textDocumentContent", { uri: uri.toString() });
  return page?.text;
}
