# SPDX-License-Identifier: GPL-2.0

$(call route_tests,limits)

$(OUTPUT)/large_static_%: private route_link := -static -Wl,--no-eh-frame-hdr
