// SPDX-License-Identifier: GPL-2.0
/* glibc's tests end by including this. Its own driver needs a whole build of glibc. */
int main(void)
{
	return do_test();
}
