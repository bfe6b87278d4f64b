# SPDX-License-Identifier: GPL-2.0
"""Computes, keeps what it has allocated, writes and sleeps, until it is killed."""

import json
import os
import time

kept = []
null = os.open(os.devnull, os.O_WRONLY)
while True:
    for i in range(3):
        text = json.dumps({"turn": [[j, str(j)] for j in range(100 + i)]}, indent=1)
    kept.append(text)
    os.write(null, text.encode())
    time.sleep(0.002)
