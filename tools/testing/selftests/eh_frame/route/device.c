// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <linux/loop.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/swap.h>
#include <unistd.h>

#include "alter.h"
#include "device.h"
#include "lib/controls.h"
#include "lib/targets.h"
#include "stack.h"

/* What route.mk fills the file in blank.erofs with, a line at a time. */
#define BLANK_LINE	"blank object...\n"

#define PAGE_CLUSTER	"/proc/sys/vm/page-cluster"
#define CGROUPS		"/sys/fs/cgroup"
#define SWAP_GROUP	CGROUPS "/eh_frame_swap"
#define SWAP_MAGIC	"SWAPSPACE2"
#define SWAP_INFO	1024
/* The kernel hands out swap slots in clusters, one or more for each CPU. */
#define SPARE_SLOTS	4096

int loop_attach(struct loop *loop, int file)
{
	struct loop_config config = { .fd = file, .info.lo_flags = LO_FLAGS_AUTOCLEAR };
	int control = open("/dev/loop-control", O_RDWR | O_CLOEXEC), number;

	if (control < 0)
		return -1;
	number = ioctl(control, LOOP_CTL_GET_FREE);
	close(control);
	snprintf(loop->path, sizeof(loop->path), "/dev/loop%d", number);
	loop->fd = open(loop->path, O_RDWR | O_CLOEXEC);
	return loop->fd < 0 ? -1 : ioctl(loop->fd, LOOP_CONFIGURE, &config);
}

char *erofs_blank_path(void)
{
	/* On x86, the tests of both ABIs share one. */
	return target_path(strcmp(NATIVE_ABI, "i386") ? NATIVE_ABI : "x86_64", "blank.erofs");
}

int erofs_write(int fd, const struct object *object)
{
	char *path = erofs_blank_path(), *image, *blank;
	int source = path ? open(path, O_RDONLY | O_CLOEXEC) : -1, result = -1;
	ssize_t image_size = lseek(source, 0, SEEK_END);
	size_t size, room = 0;
	void *contents;

	free(path);
	image = mmap(NULL, image_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, source, 0);
	close(source);
	if (image == MAP_FAILED)
		return -1;

	/* The file is stored in one piece, with no compression and no checksum. */
	blank = memmem(image, image_size, BLANK_LINE, strlen(BLANK_LINE));
	while (blank && blank + room < image + image_size &&
	       !memcmp(blank + room, BLANK_LINE, strlen(BLANK_LINE)))
		room += strlen(BLANK_LINE);
	contents = object_contents(object, &size);
	if (blank && size <= room) {
		memcpy(blank, contents, size);
		result = pwrite(fd, image, image_size, 0) == image_size ? fsync(fd) : -1;
	}
	free(contents);
	munmap(image, image_size);
	return result;
}

int erofs_open(const char *device, const char *options)
{
	char folder[] = "/tmp/eh_frame.XXXXXX", path[64];
	int fd = -1, error;

	if (!mkdtemp(folder))
		return -1;
	snprintf(path, sizeof(path), "%s/object", folder);
	if (!mount(device, folder, "erofs", MS_RDONLY, options))
		fd = open(path, O_RDONLY | O_CLOEXEC);
	error = errno;
	umount2(folder, MNT_DETACH);
	rmdir(folder);
	errno = error;
	return fd;
}

int swap_file_create(unsigned int pages)
{
	const u32 version_and_last_page[] = { 1, pages + SPARE_SLOTS };
	ssize_t info = sizeof(version_and_last_page), magic = strlen(SWAP_MAGIC);
	int fd = memfd_create("swap", MFD_CLOEXEC);

	if (ftruncate(fd, (off_t)(pages + SPARE_SLOTS + 1) * getpagesize()) ||
	    pwrite(fd, version_and_last_page, info, SWAP_INFO) != info ||
	    pwrite(fd, SWAP_MAGIC, magic, getpagesize() - magic) != magic)
		return -1;
	return fd;
}

int swap_start(struct swap *swap, int file, unsigned int pages, int sharing)
{
	size_t size = (size_t)pages * getpagesize();

	if (loop_attach(&swap->loop, file))
		return -1;
	swap->pages = pages;
	swap->page_cluster = read_number(PAGE_CLUSTER);
	swap->memory = mmap(NULL, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
	if (swap->memory == MAP_FAILED ||
	    swapon(swap->loop.path, SWAP_FLAG_PREFER | SWAP_FLAG_PRIO_MASK) ||
	    write_text(PAGE_CLUSTER, "0"))
		return -1;
	madvise(swap->memory, size, MADV_NOHUGEPAGE);

	/*
	 * MADV_PAGEOUT leaves a page in the swap cache, and only reclaim takes it
	 * out of there. So charge these pages, and no others, to a cgroup.
	 */
	return write_text(CGROUPS "/cgroup.subtree_control", "+memory") ?:
	       mkdir(SWAP_GROUP, 0700) ?:
	       write_text(SWAP_GROUP "/cgroup.procs", "0") ?:
	       madvise(swap->memory, size, MADV_POPULATE_WRITE) ?:
	       write_text(CGROUPS "/cgroup.procs", "0");
}

int swap_out(const struct swap *swap, unsigned int first)
{
	size_t page = getpagesize();

	for (int tries = 0; tries < 1000; tries++) {
		if (!pages_in_memory(swap->memory, swap->pages))
			return first ? madvise(swap->memory, first * page, MADV_POPULATE_READ) : 0;
		madvise(swap->memory, swap->pages * page, MADV_PAGEOUT);
		/* This reports an error whenever the cgroup has less than that to give. */
		write_text(SWAP_GROUP "/memory.reclaim", "1G");
		usleep(10000);
	}
	return -1;
}

void swap_stop(struct swap *swap)
{
	char text[32];

	if (!swap->pages)
		return;
	munmap(swap->memory, (size_t)swap->pages * getpagesize());
	swapoff(swap->loop.path);
	close(swap->loop.fd);
	rmdir(SWAP_GROUP);
	snprintf(text, sizeof(text), "%lld", swap->page_cluster);
	write_text(PAGE_CLUSTER, text);
	swap->pages = 0;
}
