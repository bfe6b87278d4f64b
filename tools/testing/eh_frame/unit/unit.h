/* SPDX-License-Identifier: GPL-2.0 */
/* TEST_F(each, ...) runs once for each ABI, and TEST() for the one that it names. */
#ifndef EH_FRAME_UNIT_H
#define EH_FRAME_UNIT_H

#include "../../selftests/eh_frame/lib/seed.h"
#include "process.h"

/* The harness has its own. */
#undef min
#undef max
#include <kselftest_harness.h>

/* The sanitizers are slow, and the machine may be busy. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	600

FIXTURE(each) {
	bool unused;
};

FIXTURE_VARIANT(each) {
	const struct eh_abi *abi;
};

FIXTURE_VARIANT_ADD(each, x86_64) {
	&eh_abi_x86_64
};

FIXTURE_VARIANT_ADD(each, i386) {
	&eh_abi_i386
};

FIXTURE_VARIANT_ADD(each, arm64) {
	&eh_abi_arm64
};

FIXTURE_SETUP(each)
{
	process_begin(variant->abi);
}

FIXTURE_TEARDOWN(each)
{
	process_end();
}

#endif /* EH_FRAME_UNIT_H */
