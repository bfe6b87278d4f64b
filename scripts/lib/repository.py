# SPDX-License-Identifier: GPL-2.0
"""A scratch git repository, to have git write patches."""

import os
import subprocess
from pathlib import Path

import project
from project import Files, Refusal

# The user's own settings must not change how a patch comes out.
ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_COMMITTER_NAME": "scratch",
    "GIT_COMMITTER_EMAIL": "scratch@localhost",
}


class Repository:
    def __init__(self, top: Path, files: Files) -> None:
        self.top = top
        self.git("init", "--quiet")
        self.add(files)
        self.git("commit", "--allow-empty", "--message=Linux",
                 "--author=scratch <scratch@localhost>")

    def git(self, *args: str) -> str:
        result = subprocess.run(["git", *args], cwd=self.top, env=ENVIRONMENT,
                                capture_output=True, text=True)
        if result.returncode:
            raise Refusal(f"git {args[0]}: {result.stdout}{result.stderr}")
        return result.stdout

    def add(self, files: Files) -> None:
        for name, file in files.items():
            if project.read(self.top / name) != file:
                project.write(self.top / name, file)
        self.git("add", "--all", "--force")
