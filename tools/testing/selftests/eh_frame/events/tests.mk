# SPDX-License-Identifier: GPL-2.0

$(call route_tests,events)
$(call route_tests,events/smp)

# Linked in, the library for LD_PRELOAD comes before libgcc just the same.
$(OUTPUT)/registry_%: private route_link := -Wl,--no-as-needed -lgcc_s
$(OUTPUT)/registry_test $(OUTPUT)/registry_i386_test: $(wildcard ../../../unwind/*.[ch])
