# SPDX-License-Identifier: GPL-2.0
#
# A fragment for tools/testing/selftests/eh_frame/Makefile. These tests have no place in Linux.

vpath %.c ../../../../module/tests
$(call route_tests,../../../../module/tests)
