// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base.h"
#include "server.h"

#define MESSAGE_MAX	65536
#define HEADER_SIZE	7
#define FIDS_MAX	64
#define HELD_MAX	256

/* The type of an answer is that of its request, plus one. */
enum {
	T_ERROR = 6, T_OPEN = 12, T_GETATTR = 24, T_SETATTR = 26, T_FSYNC = 50, T_VERSION = 100,
	T_ATTACH = 104, T_FLUSH = 108, T_WALK = 110, T_READ = 116, T_WRITE = 118, T_CLUNK = 120,
};

#define QID_DIRECTORY	0x80
#define GETATTR_BASIC	0x7ff

/* Shared between the test and the server. */
struct server_state {
	bool stalled;
	unsigned int held;
};

struct message {
	size_t at;
	u8 bytes[MESSAGE_MAX];
};

struct read {
	u16 tag;
	u64 offset;
	u32 count;
};

struct session {
	int socket, contents;
	/* There are only two things to name: the root, and the file in it. */
	bool is_file[FIDS_MAX];
	struct read reads[HELD_MAX];
	unsigned int nr_reads;
	struct message in, out;
};

static u64 take(struct message *message, size_t size)
{
	u64 value = 0;

	memcpy(&value, message->bytes + message->at, size);
	message->at += size;
	return le64toh(value);
}

static void give(struct message *message, size_t size, u64 value)
{
	value = htole64(value);
	memcpy(message->bytes + message->at, &value, size);
	message->at += size;
}

static bool *take_fid(struct session *session)
{
	u32 fid = take(&session->in, 4);

	if (fid >= FIDS_MAX)
		abort();
	return &session->is_file[fid];
}

static void give_qid(struct message *out, bool is_file)
{
	give(out, 1, is_file ? 0 : QID_DIRECTORY);
	give(out, 4, 1);
	give(out, 8, 1 + is_file);
}

static void give_attributes(struct session *session, bool is_file)
{
	off_t size = is_file ? lseek(session->contents, 0, SEEK_END) : 0;
	struct message *out = &session->out;

	give(out, 8, GETATTR_BASIC);
	give_qid(out, is_file);
	give(out, 4, (is_file ? S_IFREG : S_IFDIR) | 0700);
	give(out, 8, 0);		/* owner and group */
	give(out, 8, 1);		/* links */
	give(out, 8, 0);		/* device */
	give(out, 8, size);
	give(out, 8, 4096);		/* block size */
	give(out, 8, size / 512);
	for (int i = 0; i < 10; i++)	/* times and versions */
		give(out, 8, 0);
}

/* Sends what has been given since the last answer. */
static void answer(struct session *session, u8 request, u16 tag)
{
	struct message *out = &session->out;
	ssize_t size = out->at;

	out->at = 0;
	give(out, 4, size);
	give(out, 1, request + 1);
	give(out, 2, tag);
	if (send(session->socket, out->bytes, size, MSG_NOSIGNAL) != size)
		_exit(0);
}

static void answer_read(struct session *session, const struct read *read)
{
	struct message *out = &session->out;
	ssize_t count = pread(session->contents, out->bytes + out->at + 4,
			      MIN(read->count, MESSAGE_MAX - out->at - 4), read->offset);

	if (count < 0)
		abort();
	give(out, 4, count);
	out->at += count;
	answer(session, T_READ, read->tag);
}

static void queue_read(struct session *session, u16 tag)
{
	struct read *read = &session->reads[session->nr_reads];

	if (session->nr_reads++ == HELD_MAX)
		abort();
	take_fid(session);
	read->tag = tag;
	read->offset = take(&session->in, 8);
	read->count = take(&session->in, 4);
}

/* The client gives up a read when the task that made it is killed. */
static void cancel_read(struct session *session, u16 tag)
{
	for (unsigned int i = 0; i < session->nr_reads; i++)
		if (session->reads[i].tag == tag)
			session->reads[i] = session->reads[--session->nr_reads];
}

static void write_contents(struct session *session)
{
	struct message *in = &session->in;
	ssize_t count;
	u64 offset;

	take_fid(session);
	offset = take(in, 8);
	count = take(in, 4);
	if (pwrite(session->contents, in->bytes + in->at, count, offset) != count)
		abort();
	give(&session->out, 4, count);
}

/* Any name leads to the file. */
static void walk(struct session *session)
{
	bool *from = take_fid(session), *to = take_fid(session);
	u16 names = take(&session->in, 2);

	*to = *from || names;
	give(&session->out, 2, names);
	while (names--)
		give_qid(&session->out, true);
}

static void handle_request(struct session *session)
{
	struct message *in = &session->in, *out = &session->out;
	ssize_t size;
	u16 tag;
	u8 type;

	in->at = 0;
	if (recv(session->socket, in->bytes, HEADER_SIZE, MSG_WAITALL) != HEADER_SIZE)
		_exit(0);
	size = take(in, 4) - HEADER_SIZE;
	type = take(in, 1);
	tag = take(in, 2);
	if (size > MESSAGE_MAX - HEADER_SIZE ||
	    recv(session->socket, in->bytes + HEADER_SIZE, size, MSG_WAITALL) != size)
		abort();

	switch (type) {
	case T_VERSION:
		/* Agree to the version and the message size that the mount asked for. */
		memcpy(out->bytes + out->at, in->bytes + in->at, size);
		out->at += size;
		break;
	case T_ATTACH:
		*take_fid(session) = false;
		give_qid(out, false);
		break;
	case T_WALK:
		walk(session);
		break;
	case T_GETATTR:
		give_attributes(session, *take_fid(session));
		break;
	case T_OPEN:
		give_qid(out, *take_fid(session));
		give(out, 4, 0);
		break;
	case T_READ:
		queue_read(session, tag);
		return;
	case T_WRITE:
		write_contents(session);
		break;
	case T_FLUSH:
		cancel_read(session, take(in, 2));
		break;
	case T_SETATTR:
	case T_FSYNC:
	case T_CLUNK:
		break;
	default:
		type = T_ERROR;
		give(out, 4, EOPNOTSUPP);
	}
	answer(session, type, tag);
}

static void serve(int socket, int contents, struct server_state *state)
{
	struct pollfd request = { .fd = socket, .events = POLLIN };
	static struct session session;

	session.socket = socket;
	session.contents = contents;
	session.out.at = HEADER_SIZE;
	for (;;) {
		if (poll(&request, 1, session.nr_reads ? 10 : -1) > 0)
			handle_request(&session);
		while (session.nr_reads && !__atomic_load_n(&state->stalled, __ATOMIC_RELAXED))
			answer_read(&session, &session.reads[--session.nr_reads]);
		__atomic_store_n(&state->held, session.nr_reads, __ATOMIC_RELAXED);
	}
}

static int mount_and_open(int socket, bool cached)
{
	char folder[] = "/tmp/eh_frame.XXXXXX", path[64], options[128];
	int fd = -1, error;

	if (!mkdtemp(folder))
		return -1;
	snprintf(path, sizeof(path), "%s/file", folder);
	snprintf(options, sizeof(options),
		 "trans=fd,rfdno=%d,wfdno=%d,version=9p2000.L,msize=%d,cache=%s",
		 socket, socket, MESSAGE_MAX, cached ? "loose" : "none");
	if (!mount("none", folder, "9p", 0, options))
		fd = open(path, (cached ? O_RDONLY : O_RDWR) | O_CLOEXEC);
	error = errno;
	umount2(folder, MNT_DETACH);
	rmdir(folder);
	errno = error;
	return fd;
}

int server_start(struct server *server, int contents, bool cached)
{
	int ends[2], fd;
	void *state;
	pid_t pid;

	state = mmap(NULL, sizeof(*server->state), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (state == MAP_FAILED || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -1;
	pid = fork();
	if (pid < 0)
		return -1;
	if (!pid) {
		/* If the test dies, this fails the reads that its children still wait for. */
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		close(ends[1]);
		serve(ends[0], contents, state);
	}
	*server = (struct server) { pid, state };
	close(ends[0]);
	fd = mount_and_open(ends[1], cached);
	close(ends[1]);
	return fd;
}

void server_stall(struct server *server, bool stall)
{
	if (server->pid)
		__atomic_store_n(&server->state->stalled, stall, __ATOMIC_RELAXED);
}

void server_stop(struct server *server)
{
	if (!server->pid)
		return;
	kill(server->pid, SIGKILL);
	waitpid(server->pid, NULL, 0);
	server->pid = 0;
}

unsigned int server_held(const struct server *server)
{
	return __atomic_load_n(&server->state->held, __ATOMIC_RELAXED);
}
