// SPDX-License-Identifier: GPL-2.0
/* A library with more thread-local data than the loader keeps spare room for. */

__thread char large[4000];

void touch_tls(void)
{
	large[0]++;
}
