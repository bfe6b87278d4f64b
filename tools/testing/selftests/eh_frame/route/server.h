/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A file on storage that can stall. A child process serves it with the 9P2000.L
 * protocol over a socket pair, and holds back its answers to reads on demand.
 */
#ifndef EH_FRAME_ROUTE_SERVER_H
#define EH_FRAME_ROUTE_SERVER_H

#include <stdbool.h>
#include <sys/types.h>

struct server {
	pid_t pid;
	struct server_state *state;
};

/*
 * Serves what @contents holds, and returns the served file, or -1 with errno
 * set. If @cached it is read through the page cache; if not, it is writable.
 * Its mount has no path, and goes away with the file.
 */
int server_start(struct server *server, int contents, bool cached);

/* These do nothing to a server that is zeroed. */
void server_stall(struct server *server, bool stall);
void server_stop(struct server *server);

/* How many reads wait for an answer. */
unsigned int server_held(const struct server *server);

#endif
