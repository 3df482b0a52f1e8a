-- What fleetwatt reads from a policy script, and what it leaves out of Lua's library.
std = "lua54"
globals = { "parameters", "batch", "govern", "route", "scale" }
not_globals = { "io", "os", "debug", "package", "require", "load", "loadfile", "dofile", "coroutine" }
max_line_length = 102
