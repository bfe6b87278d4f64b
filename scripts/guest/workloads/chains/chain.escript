#!/usr/bin/env escript
%% SPDX-License-Identifier: GPL-2.0
%%! +S 1 +sbwt none +sbwtdcpu none +sbwtdio none +JPperf map
-module(chain).
-mode(compile).

inner(Count) -> length(lists:sort([X * X rem 97 || X <- lists:seq(1, Count)])).

middle(Count) -> inner(Count) + 1.

outer(Count) -> middle(Count) + 1.

loop(Count) -> outer(Count), loop(Count).

main(_) -> io:format("ready~n"), loop(200).
