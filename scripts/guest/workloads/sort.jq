# SPDX-License-Identifier: GPL-2.0
[range(10000) | {id: ., name: tostring}] | sort_by(.name) | tojson | fromjson | length
