# SPDX-License-Identifier: GPL-2.0
"""The declarations of elfutils' libdw and libelf, which have no Python binding."""

import ctypes
import functools
from ctypes import c_char_p, c_int, c_size_t, c_uint16, c_uint32, c_uint64, c_void_p

from . import load

PT_LOAD = 1
ELFCLASS64 = 2
EI_CLASS = 4
DW_TAG_inlined_subroutine = 0x1D
DW_TAG_subprogram = 0x2E
DW_AT_call_file = 0x58
DW_AT_call_line = 0x59

# Room for a Dwarf_Die, a Dwarf_Attribute, a GElf_Sym or a Dwarf_Op, which only libdw reads.
Opaque = c_uint64 * 4


class Callbacks(ctypes.Structure):
    _fields_ = [("find_elf", c_void_p), ("find_debuginfo", c_void_p),
                ("section_address", c_void_p), ("debuginfo_path", ctypes.POINTER(c_char_p))]


class Ehdr(ctypes.Structure):
    _fields_ = [("ident", ctypes.c_uint8 * 16), ("type", c_uint16), ("machine", c_uint16),
                ("version", c_uint32), ("entry", c_uint64), ("rest", c_uint64 * 4)]


class Phdr(ctypes.Structure):
    _fields_ = [("type", c_uint32), ("flags", c_uint32), ("offset", c_uint64), ("vaddr", c_uint64),
                ("paddr", c_uint64), ("filesz", c_uint64), ("rest", c_uint64 * 2)]


class Shdr(ctypes.Structure):
    _fields_ = [("name", c_uint32), ("type", c_uint32), ("flags", c_uint64), ("addr", c_uint64),
                ("offset", c_uint64), ("size", c_uint64), ("rest", c_uint64 * 3)]


TYPES = {"p": c_void_p, "s": c_char_p, "i": c_int, "a": c_uint64, "z": c_size_t, "v": None}

# The result, then the arguments.
PROTOTYPES = {
    "dwarf_attr": "ppip",
    "dwarf_cfi_addrframe": "ipap",
    "dwarf_diename": "sp",
    "dwarf_filesrc": "spzpp",
    "dwarf_formudata": "ipp",
    "dwarf_frame_info": "ipppp",
    "dwarf_frame_register": "ipippp",
    "dwarf_getscopes": "ipap",
    "dwarf_getscopes_die": "ipp",
    "dwarf_getsrcfiles": "ippp",
    "dwarf_tag": "ip",
    "dwfl_begin": "pp",
    "dwfl_lineinfo": "spppppp",
    "dwfl_module_addrdie": "ppap",
    "dwfl_module_addrinfo": "spappppp",
    "dwfl_module_build_id": "ippp",
    "dwfl_module_eh_cfi": "ppp",
    "dwfl_module_getelf": "ppp",
    "dwfl_module_getsrc": "ppa",
    "dwfl_report_elf": "ppssiai",
    "dwfl_report_end": "ippp",
    "elf_getshdrstrndx": "ipp",
    "elf_nextscn": "ppp",
    "elf_strptr": "spzz",
    "free": "vp",
    "gelf_getehdr": "ppp",
    "gelf_getphdr": "ppip",
    "gelf_getshdr": "ppp",
}


@functools.cache
def library() -> ctypes.CDLL:
    dw = load("libdw.so.1")
    for name, prototype in PROTOTYPES.items():
        function = getattr(dw, name)
        function.restype, *arguments = (TYPES[letter] for letter in prototype)
        function.argtypes = arguments
    return dw
