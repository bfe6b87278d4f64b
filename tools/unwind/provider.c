// SPDX-License-Identifier: GPL-2.0
/*
 * Which unwinder a call is meant for. A process can have libgcc's, LLVM's or both, and
 * one that a plug-in has brought with it is not in the global scope.
 */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>

#include "provider.h"

/* A search of the loaded objects, for the one at @address or else the one numbered @number. */
struct object {
	const void *address;
	int number;
	int passed;
	char name[PATH_MAX];
};

static bool holds(const struct dl_phdr_info *info, const void *address)
{
	for (const ElfW(Phdr) * phdr = info->dlpi_phdr; phdr != info->dlpi_phdr + info->dlpi_phnum;
	     phdr++) {
		if (phdr->p_type == PT_LOAD &&
		    (uintptr_t)address - info->dlpi_addr - phdr->p_vaddr < phdr->p_memsz)
			return true;
	}
	return false;
}

static int visit(struct dl_phdr_info *info, size_t size, void *data)
{
	struct object *object = data;

	(void)size;
	if (object->address ? !holds(info, object->address) : object->passed != object->number) {
		object->passed++;
		return 0;
	}
	snprintf(object->name, sizeof(object->name), "%s", info->dlpi_name);
	return 1;
}

/* The number of the object at @address; or, if there is none, how many there are. */
static int number_of(const void *address)
{
	struct object object = { .address = address, .number = -1 };

	dl_iterate_phdr(visit, &object);
	return object.passed;
}

/* Look for @name in one object and those that it depends on. */
static void *find_in(int number, const char *name)
{
	struct object object = { .number = number };
	void *handle = NULL, *found = NULL;

	/* The program has no name here, and its scope is the global one. */
	if (dl_iterate_phdr(visit, &object) && *object.name)
		handle = dlopen(object.name, RTLD_LAZY | RTLD_NOLOAD);
	if (handle) {
		found = dlsym(handle, name);
		dlclose(handle);
	}
	/* The program must not find our failure there. */
	dlerror();
	return found && number_of(found) != number_of(find_provider) ? found : NULL;
}

void *find_provider(const char *name, const void *caller)
{
	void *found = dlsym(RTLD_NEXT, name) ?: find_in(number_of(caller), name);

	/* A tail call hides its caller. That is most likely the plug-in that was loaded last. */
	for (int number = found ? 0 : number_of(NULL); !found && number--;)
		found = find_in(number, name);
	return found;
}

bool is_llvm(const void *function)
{
	const int number = number_of(function);
	const void *own = find_in(number, "__unw_add_dynamic_fde");

	return own && number_of(own) == number;
}
