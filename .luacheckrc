std = "lua54"
max_line_length = 130

-- The workloads make and drop values on purpose, to see when each dies.
files["workloads/lua"] = { ignore = { "2..", "3..", "4.." } }
files["workloads/lua/api.lua"] = { read_globals = { "literal", "newbox", "newcell", "rawset1", "shuttle" } }
files["crates/tenure/tests/recordings/v1.lua"] = { globals = { "KEPT" } }
