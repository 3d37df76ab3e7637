"""Checks of a contender's output. Each function makes one, which takes the folder that the contender ran in."""
import filecmp
import shutil

import inputs
import peers
from drivers import repeat
from harness import OFFPACK, run
from measure import Contender


def same(path, expected):
    return filecmp.cmp(path, expected, shallow=False)


def equals(expected):
    return lambda folder: same(folder / "out", expected)


def prints(text, count):
    return lambda folder: (folder / "stdout").read_text().count(text) == count


def llvm_finds(images, name="out"):
    """LLVM 22 takes these images, by target, out of the bundle."""
    def check(folder):
        run(peers.llvm(22, "clang-offload-bundler"), "-type=o", "-unbundle", f"-input={name}",
            f"-targets={','.join(map(inputs.entry_id, images))}", *repeat("output", images), cwd=folder)
        return all(same(folder / target, path) for target, path in images.items())
    return check


def unpacks_to(paths, name="out"):
    """The output's device images are these files, in order."""
    def check(folder):
        run(OFFPACK, "unbundle", name, "-d", "images", cwd=folder)
        found = sorted((folder / "images").iterdir(), key=inputs.index_of)
        right = len(found) == len(paths) and all(map(same, found, paths))
        shutil.rmtree(folder / "images")
        return right
    return check


def copy_of(path):
    """The floor of most jobs."""
    return Contender("`cp`", [[shutil.which("cp"), path, "out"]], equals(path))
