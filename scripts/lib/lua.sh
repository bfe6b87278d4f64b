# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
#
# Lua's interpreter, which is real code of a handy size, for $arch. Source common.sh first.

compile_lua()
{
	lua_sources && "${cross}gcc" -O2 -fPIC -S ./*.c
}

# lua_sources: copies them here.
lua_sources()
{
	local source

	source=$(debian_source lua5.4) && cp "$source"/src/*.[ch] . && rm luac.c &&
		echo "#define DEB_HOST_MULTIARCH \"$cpu-linux\"" >lua5.4-deb-multiarch.h
}

# lua_assembly: prints a folder that holds it as assembly.
lua_assembly()
{
	fetch_once "$cache/debian/$arch-lua-assembly" compile_lua
}
