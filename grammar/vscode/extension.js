// Starts `fencec lsp` for fence files.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

/** @returns {Promise<void>} */
exports.activate = () => {
  const command = vscode.workspace.getConfiguration("fence").get("program", "fencec");
  // Not the old side of a comparison, which has a scheme of its own.
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "fence" }));
  client = new LanguageClient("fence", "Fence", { command, args: ["lsp"] }, { documentSelector });
  return client.start();
};

/** @returns {Promise<void> | undefined} */
exports.deactivate = () => client?.stop();
