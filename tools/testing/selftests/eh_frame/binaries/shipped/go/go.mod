// SPDX-License-Identifier: GPL-2.0
module shipped

go 1.19
