// SPDX-License-Identifier: GPL-2.0
/*
 * stage FILE ACTION...
 *
 * Applies the actions to FILE in turn: see actions[]. The last is exec or ld.so
 * for a program. A library is loaded, and then has its work() stepped. Copies
 * are written to the current folder.
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "judge/marker.h"
#include "mapping.h"
#include "work.h"

static char *path;
static struct image image;

/* The library that was loaded last, and the work() of the one before. */
static char *bias;
static work_fn *outer_work, *inner_work;

static int create(char *name)
{
	int fd = open(name, O_RDWR | O_CREAT | O_EXCL, 0700);

	if (fd < 0)
		err(1, "%s", name);
	path = name;
	return fd;
}

static void copy_to(char *name)
{
	int fd = create(name);

	image_write(&image, fd);
	close(fd);
}

static void copy_here(void)
{
	copy_to("./copy");
}

static void no_table(void)
{
	drop_search_table(&image);
}

static void no_sections(void)
{
	drop_section_headers(&image);
}

static void no_properties(void)
{
	drop_properties(&image);
}

static void move_headers(void)
{
	move_program_headers(&image);
}

static void unload_headers(void)
{
	unload_program_headers(&image);
}

static void use_descriptor(int fd)
{
	if (fd < 0 || asprintf(&path, "/proc/self/fd/%d", fd) < 0)
		err(1, "open");
}

static void delete(void)
{
	use_descriptor(open("copy", O_RDONLY));
	if (unlink("copy"))
		err(1, "unlink");
}

static void memfd(void)
{
	int fd = memfd_create("copy", 0);

	use_descriptor(fd);
	image_write(&image, fd);
}

static void overlay(void)
{
	if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
	    mkdir("private", 0700) || mount("tmpfs", "private", "tmpfs", 0, NULL) ||
	    chdir("private") || mkdir("lower", 0700) || mkdir("upper", 0700) ||
	    mkdir("work", 0700) || mkdir("merged", 0700))
		err(1, "a private tmpfs");
	copy_to("lower/copy");
	if (mount("overlay", "merged", "overlay", 0, "lowerdir=lower,upperdir=upper,workdir=work"))
		err(1, "overlayfs");
	path = "merged/copy";
}

static void exec(void)
{
	execl(path, path, NULL);
	err(1, "%s", path);
}

static void exec_loader(void)
{
	Dl_info loader;

	if (!dladdr((void *)getauxval(AT_BASE), &loader))
		errx(1, "no loader");
	execl(loader.dli_fname, loader.dli_fname, path, NULL);
	err(1, "%s", loader.dli_fname);
}

static void loaded(char *new_bias)
{
	bias = new_bias;
	inner_work = outer_work;
	outer_work = (work_fn *)(bias + image_header(&image)->e_entry);
}

static void load_into(Lmid_t namespace)
{
	struct link_map *library = dlmopen(namespace, path, RTLD_NOW);

	if (!library)
		errx(1, "%s", dlerror());
	loaded((char *)library->l_addr);
}

static void load(void)
{
	load_into(LM_ID_BASE);
}

static void load_again(void)
{
	load_into(LM_ID_NEWLM);
}

/* As a symbolizer in the process would. The mapping lands beside the library. */
static void map_as_data(void)
{
	if (mmap(NULL, image.size, PROT_READ, MAP_PRIVATE, open(path, O_RDONLY), 0) == MAP_FAILED)
		err(1, "mmap");
}

/* Another ELF file comes first, and is mapped, so that offset 0 misleads. */
static void load_from_archive(void)
{
	int fd = create("archive");
	struct image decoy;
	off_t offset;

	image_read(&decoy, "/proc/self/exe");
	offset = roundup(decoy.size, getpagesize());
	image_write(&decoy, fd);
	lseek(fd, offset, SEEK_SET);
	image_write(&image, fd);
	image_write(&decoy, fd);
	loaded(map_segments(&image, fd, offset));
	map_segments(&decoy, fd, 0);
}

static void split(void)
{
	split_segments(&image, bias);
}

static void huge_all(void)
{
	copy_to_huge_pages(&image, bias, true);
}

static void huge_middle(void)
{
	copy_to_huge_pages(&image, bias, false);
}

static const struct action {
	const char *name;
	void (*run)(void);
} actions[] = {
	/* Edit the image, for one of the next group to store. */
	{ "no-table", no_table },
	{ "no-sections", no_sections },
	{ "no-properties", no_properties },
	{ "move-headers", move_headers },
	{ "unload-headers", unload_headers },

	{ "copy", copy_here },
	{ "delete", delete },
	{ "memfd", memfd },
	{ "overlay", overlay },

	{ "exec", exec },
	{ "ld.so", exec_loader },
	{ "load", load },
	{ "load-again", load_again },
	{ "load-from-archive", load_from_archive },

	{ "map-as-data", map_as_data },
	{ "split", split },
	{ "huge-all", huge_all },
	{ "huge-middle", huge_middle },
	{}
};

static FRAME void nothing(void)
{
	NO_TAIL_CALL();
}

static FRAME void back(void)
{
	if (inner_work)
		inner_work(nothing);
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(1, "usage: stage FILE ACTION...");
	path = argv[1];
	image_read(&image, path);

	for (int i = 2; i < argc; i++) {
		const struct action *action = actions;

		while (action->name && strcmp(action->name, argv[i]))
			action++;
		if (!action->name)
			errx(1, "unknown action %s", argv[i]);
		action->run();
	}
	if (!outer_work)
		errx(1, "nothing was loaded");

	step_toggle();
	outer_work(back);
	step_toggle();
	return 0;
}
