# SPDX-License-Identifier: GPL-2.0
#
# "make" builds the library for LD_PRELOAD, in OUTPUT. "make install" also
# installs it and the commands, below DESTDIR and prefix.

prefix ?= /usr/local
OUTPUT ?= .
CFLAGS ?= -O2 -g
ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif

COMMANDS := flame-graph user-stack why-cut
LIBRARY := $(OUTPUT)/libregister-frame.so
# The commands find their Python package beside them.
PRIVATE := $(DESTDIR)$(prefix)/share/unwind

all: $(LIBRARY)

# It must not link with an unwinder, which would then come ahead of a plug-in's own.
$(LIBRARY): $(wildcard *.[ch]) ../../include/uapi/linux/unwind_table.h
	$(CC) $(CFLAGS) -Wall -Wextra -D_GNU_SOURCE -shared -fPIC $(LDFLAGS) $(filter %.c,$^) -o $@

install: all
	install -D -m 644 -t "$(DESTDIR)$(prefix)/lib" $(LIBRARY)
	install -D -m 644 -t "$(PRIVATE)/stacklib" stacklib/*.py
	install -t "$(PRIVATE)" $(COMMANDS)
	install -D -m 644 -t "$(DESTDIR)$(prefix)/share/man/man1" $(COMMANDS:=.1)
	install -d "$(DESTDIR)$(prefix)/bin"
	ln -sf $(COMMANDS:%=../share/unwind/%) "$(DESTDIR)$(prefix)/bin"

clean:
	$(RM) $(LIBRARY)

.PHONY: all install clean
