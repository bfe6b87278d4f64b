// SPDX-License-Identifier: GPL-2.0
module chain

go 1.19
