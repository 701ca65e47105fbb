// Starts `hotset lsp`, and tells it which file to preview and where the cursor is.

import { ExtensionContext, TextEditorSelectionChangeEvent, Uri, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

const SCENES = ["hotset-scene", "ron"];

let client: LanguageClient | undefined;

function tellOfCursor({ textEditor, selections, kind }: TextEditorSelectionChangeEvent): void {
  // A move without a kind is the server's own, after a click in the preview.
  if (client?.isRunning() && kind !== undefined && SCENES.includes(textEditor.document.languageId)) {
    const place = client.code2ProtocolConverter.asTextDocumentPositionParams(textEditor.document, selections[0].active);
    void client.sendNotification("hotset/cursor", place);
  }
}

export async function activate(context: ExtensionContext): Promise<void> {
  const command = workspace.getConfiguration("hotset").get("program", "hotset");
  client = new LanguageClient(
    "hotset",
    { command, args: ["lsp"] },
    {
      documentSelector: [...SCENES, "hotset-model", "glsl"].map((language) => ({ scheme: "file", language })),
      middleware: {
        // The button gives a Uri, a code action a string, and the palette nothing.
        executeCommand: (name, given: (Uri | string | undefined)[], next): unknown =>
          next(name, [(given[0] ?? window.activeTextEditor?.document.uri)?.toString()]),
      },
    },
  );
  context.subscriptions.push(window.onDidChangeTextEditorSelection(tellOfCursor));
  try {
    await client.start();
  } catch {
    void window.showErrorMessage(`Cannot start \`${command} lsp\`. Install hotset, or set \`hotset.program\`.`);
  }
}

export async function deactivate(): Promise<void> {
  await client?.stop();
}
