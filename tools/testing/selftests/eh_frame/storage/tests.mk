# SPDX-License-Identifier: GPL-2.0

$(call route_tests,storage)
