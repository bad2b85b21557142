-- Runs luacheck's library over the files named on the command line (for example penlight's sources).
-- Debian installs luacheck for Lua 5.1 only.
package.path = package.path .. ";/usr/share/lua/5.1/?.lua;/usr/share/lua/5.1/?/init.lua"
local report = require("luacheck").check_files({ table.unpack(arg) })
print(#report, report.warnings, report.errors, report.fatals)
