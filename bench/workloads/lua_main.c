/* Runs a varied script in the Lua interpreter and prints a checksum. Usage: lua ROUNDS. */
#include <stdio.h>

#include <lauxlib.h>
#include <lualib.h>

#include "workload.h"

static const char script[] =
    "local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end\n"
    "local function tree(depth)\n"
    "    return depth == 0 and {} or {tree(depth - 1), tree(depth - 1)}\n"
    "end\n"
    "local function nodes(t) return t[1] and 1 + nodes(t[1]) + nodes(t[2]) or 1 end\n"
    "local Parcel = {__lt = function(a, b) return a.grams < b.grams end}\n"
    "local function parcels(count)\n"
    "    local all = {}\n"
    "    for i = 1, count do\n"
    "        all[i] = setmetatable({grams = i * 7919 % 900, to = 'd' .. i % 9}, Parcel)\n"
    "    end\n"
    "    table.sort(all)\n"
    "    return all\n"
    "end\n"
    "local function labels(all)\n"
    "    local words = {}\n"
    "    for i, p in ipairs(all) do words[i] = ('%s/%d'):format(p.to, p.grams) end\n"
    "    return #table.concat(words, ' '):gsub('d(%d)/(%d+)', '%2@%1'):upper()\n"
    "end\n"
    "local function refusals(all)\n"
    "    local refused = 0\n"
    "    for p in coroutine.wrap(function()\n"
    "        for i = 1, #all, 16 do coroutine.yield(all[i]) end\n"
    "    end) do\n"
    "        if not pcall(assert, p.grams < 450, 'too heavy') then refused = refused + 1 end\n"
    "    end\n"
    "    return refused\n"
    "end\n"
    "local sum = 0\n"
    "for round = 1, ... do\n"
    "    local all = parcels(300)\n"
    "    sum = sum + fibonacci(17) + nodes(tree(9)) + labels(all) + refusals(all)\n"
    "    sum = sum + load('return ' .. round .. ' * 3 % 7')()\n"
    "end\n"
    "return sum\n";

int main(int argc, char **argv)
{
    lua_State *lua = luaL_newstate();
    if (!lua)
        return EXIT_FAILURE;

    luaL_openlibs(lua);
    int failed = luaL_loadstring(lua, script);
    if (!failed) {
        lua_pushinteger(lua, argument(argc, argv, 1, 1));
        failed = lua_pcall(lua, 1, 1, 0);
    }
    fprintf(failed ? stderr : stdout, "%s\n", lua_tostring(lua, -1));
    lua_close(lua);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
