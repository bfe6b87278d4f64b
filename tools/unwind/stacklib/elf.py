# SPDX-License-Identifier: GPL-2.0
"""An ELF file, as libdw reads it. Addresses are those that it was linked at."""

import ctypes
import functools
import os
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from typing import NamedTuple

from . import libdw


class Source(NamedTuple):
    """A line of source, and the function that it is in."""

    function: str
    file: str
    line: int


def text(string: bytes | None) -> str:
    return (string or b"").decode(errors="replace")


class Elf:
    def __init__(self, path: str, name: str, root: str) -> None:
        """Raises ValueError if the file is not ELF. libdw looks for its debug file by
        build id and beside @name, below @root and then on this machine."""
        self.dw = dw = libdw.library()
        self.callbacks = libdw.Callbacks(
            find_debuginfo=ctypes.cast(dw.dwfl_standard_find_debuginfo, c_void_p),
            debuginfo_path=ctypes.pointer(c_char_p(
                os.fsencode(f":.debug:{root}/usr/lib/debug:/usr/lib/debug"))))
        session = dw.dwfl_begin(byref(self.callbacks))
        self.fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        self.module = dw.dwfl_report_elf(session, b"", os.fsencode(root + name),
                                         os.dup(self.fd), 0, True)
        dw.dwfl_report_end(session, None, None)
        self.elf = dw.dwfl_module_getelf(self.module, byref(c_uint64()))
        header = libdw.Ehdr()
        if not dw.gelf_getehdr(self.elf, byref(header)):
            os.close(self.fd)
            raise ValueError(path)
        self.machine: int = header.machine
        self.entry: int = header.entry
        self.is_64bit: bool = header.ident[libdw.EI_CLASS] == libdw.ELFCLASS64
        self.segments: list[libdw.Phdr] = []
        while dw.gelf_getphdr(self.elf, len(self.segments), byref(segment := libdw.Phdr())):
            self.segments.append(segment)
        # A truncated file keeps its build id, but not its tables.
        if any(s.offset + s.filesz > os.fstat(self.fd).st_size for s in self.segments if s.filesz):
            raise ValueError(path)

    def bytes_at(self, offset: int, size: int) -> bytes:
        return os.pread(self.fd, size, max(offset, 0))

    def address_of(self, offset: int) -> int | None:
        """perf and /proc give offsets in the file."""
        return next((offset - s.offset + s.vaddr for s in self.segments
                     if s.type == libdw.PT_LOAD and 0 <= offset - s.offset < s.filesz), None)

    @functools.cached_property
    def build_id(self) -> str:
        bits = c_void_p()
        size = self.dw.dwfl_module_build_id(self.module, byref(bits), byref(c_uint64()))
        return ctypes.string_at(bits, size).hex() if size > 0 else ""

    @functools.cached_property
    def sections(self) -> dict[str, libdw.Shdr]:
        found, section, names = {}, None, c_size_t()
        self.dw.elf_getshdrstrndx(self.elf, byref(names))
        while section := self.dw.elf_nextscn(self.elf, section):
            if self.dw.gelf_getshdr(section, byref(header := libdw.Shdr())):
                found[text(self.dw.elf_strptr(self.elf, names, header.name))] = header
        return found

    def section(self, name: str) -> bytes:
        header = self.sections.get(name)
        if not header or header.offset + header.size > os.fstat(self.fd).st_size:
            return b""
        return self.bytes_at(header.offset, header.size)

    def has_caller(self, address: int) -> bool | None:
        """What .eh_frame says, or None if it does not cover the address. An undefined
        return address is how a stack is meant to end."""
        dw, frame, ops, count = self.dw, c_void_p(), c_void_p(), c_size_t()
        if dw.dwarf_cfi_addrframe(dw.dwfl_module_eh_cfi(self.module, byref(c_uint64())),
                                  address, byref(frame)):
            return None
        dw.dwarf_frame_register(frame, dw.dwarf_frame_info(frame, None, None, None),
                                (libdw.Opaque * 3)(), byref(ops), byref(count))
        dw.free(frame)
        return bool(count.value or not ops)

    def symbol(self, address: int) -> str:
        """The mangled name of the function, with no version."""
        return text(self.dw.dwfl_module_addrinfo(self.module, address, byref(c_uint64()),
                                                 libdw.Opaque(), None, None, None)).split("@")[0]

    def number(self, die: object, attribute: int) -> int:
        value, room = c_uint64(), libdw.Opaque()
        self.dw.dwarf_formudata(self.dw.dwarf_attr(die, attribute, room), byref(value))
        return value.value

    def sources(self, address: int) -> list[Source]:
        """The functions that were inlined here from the innermost out, then the one that
        they were inlined into. Nothing, if there is no debug information."""
        dw, line, bias, files = self.dw, c_int(), c_uint64(), c_void_p()
        file = text(dw.dwfl_lineinfo(dw.dwfl_module_getsrc(self.module, address), None,
                                     byref(line), None, None, None))
        if not file:
            return []
        found, place = [], (file, line.value)
        unit = dw.dwfl_module_addrdie(self.module, address, byref(bias))
        inner, scopes = ctypes.POINTER(libdw.Opaque)(), ctypes.POINTER(libdw.Opaque)()
        if dw.dwarf_getscopes(unit, address - bias.value, byref(inner)) > 0:
            dw.dwarf_getsrcfiles(unit, byref(files), None)
            # Those scopes lead to where an inlined function was defined, these to its caller.
            for i in range(dw.dwarf_getscopes_die(inner, byref(scopes))):
                if dw.dwarf_tag(scopes[i]) == libdw.DW_TAG_subprogram:
                    break
                if dw.dwarf_tag(scopes[i]) == libdw.DW_TAG_inlined_subroutine:
                    found.append(Source(text(dw.dwarf_diename(scopes[i])), *place))
                    caller = self.number(scopes[i], libdw.DW_AT_call_file)
                    place = (text(dw.dwarf_filesrc(files, caller, None, None)),
                             self.number(scopes[i], libdw.DW_AT_call_line))
        dw.free(inner)
        dw.free(scopes)
        return found + [Source("", *place)]


@functools.cache
def read(path: str, name: str = "", root: str = "") -> Elf | None:
    """None, unless the path is that of a whole ELF file which can be read."""
    try:
        return Elf(path, name or path, root) if os.path.isfile(path) else None
    except (OSError, ValueError):
        return None
