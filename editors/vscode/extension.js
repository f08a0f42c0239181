// Starts `ca lsp` for the rule files that are open.
const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const command = workspace.getConfiguration("cellrule").get("path");
  const options = { documentSelector: [{ language: "cellrule" }] };
  client = new LanguageClient("cellrule", "ca", { command, args: ["lsp"] }, options);
  return client.start();
};

exports.deactivate = () => client?.stop();
