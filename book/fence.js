// Teaches the book's highlighter the fence language. mdBook has been over the page before this runs.

/** @type {string} */
const fenceKeywords = `
  agent allow any ask audit because can cannot class commands defaults delegate deny env except expect fence for grant hosts
  id include listen mask mode on only owner owner-only prompts reads requests sandbox services set sockets targets tolerate
  tools use writes
`;

hljs.registerLanguage("fence", () => ({
  keywords: { $pattern: /[\w-]+/, keyword: fenceKeywords.trim().split(/\s+/).join(" ") },
  contains: [
    { className: "comment", begin: /#/, end: /$/ },
    { className: "string", begin: /"/, end: /"|$/, contains: [{ begin: /\\./ }] },
    { className: "number", begin: /\b\d+\b/ },
  ],
}));

for (const block of document.querySelectorAll("code.language-fence")) {
  block.innerHTML = hljs.highlight("fence", block.textContent ?? "", true).value;
}
