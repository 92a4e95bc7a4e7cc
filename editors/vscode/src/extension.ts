import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

// VS Code has no Fortran language of its own, so Fortran files are also matched by name.
const documentSelector = [
  ...["c", "cpp", "cuda-cpp", "FortranFreeForm", "FortranFixedForm"].map((language) => ({ scheme: "file", language })),
  { scheme: "file", pattern: "**/*.{f,F,for,FOR,ftn,f77,f90,F90,f95,F95,f03,F03,f08,F08,cuf,CUF,fpp,fypp,inc,fh}" },
];

let client: LanguageClient | undefined;

async function restart(): Promise<void> {
  await deactivate();
  const command = vscode.workspace.getConfiguration("acclint").get("path", "acclint");
  client = new LanguageClient("acclint", { command, args: ["server"] }, { documentSelector });
  try {
    await client.start();
  } catch {
    void vscode.window.showErrorMessage("acclint did not start. Install it, or give its path in the setting acclint.path.");
  }
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  context.subscriptions.push(
    vscode.commands.registerCommand("acclint.restart", restart),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("acclint.path") && restart()),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) {
    await client.stop();
  }
}
