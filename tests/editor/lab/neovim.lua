-- Opens a policy, mends it and formats it, as a person would, and prints what the editor showed.

---@param what string
---@param is_done fun(): boolean
local function wait(what, is_done)
  assert(vim.wait(60000, is_done), "waited in vain for " .. what)
end

---@return boolean
local function has_diagnostics()
  return #vim.diagnostic.get(0) > 0
end

vim.cmd.edit(vim.fn.fnameescape(arg[1]))
wait("a diagnostic", has_diagnostics)
local found = vim.diagnostic.get(0)[1]
local marked = vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})

---@return { type: string }?
local function first_token()
  return (vim.lsp.semantic_tokens.get_at_pos(0, 0, 0) or {})[1]
end
wait("colours", function() return first_token() ~= nil end)
local colour = first_token().type

vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
vim.lsp.buf.code_action({ apply = true })
wait("the fix", function() return not has_diagnostics() end)
vim.lsp.buf.format({ timeout_ms = 60000 })
vim.cmd.write()
io.stdout:write(vim.json.encode({ code = found.code, marked = marked[1], colour = colour }))
