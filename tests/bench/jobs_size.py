"""The size of whole libraries, against the level and against LLVM's one stream for each bundle."""
import inputs
from checks import unpacks_to
from harness import OFFPACK
from jobs_bundler import peer_command
from measure import Contender, Row, installed, job

OTHER_LEVELS = [1, 9]


def size_rows(name, what):
    """Each container's images are bundled by one call, as in a build."""
    groups = {f"out{number}": group for number, group in enumerate(inputs.groups(name))}
    paths = [path for group in groups.values() for path in group.values()]
    for path in paths:
        path.read_bytes()  # No earlier round has brought these into the page cache.

    def check(folder):
        return all(unpacks_to(group.values(), out)(folder) for out, group in groups.items())

    def native(codec):
        return [Contender("offpack", [[OFFPACK, "bundle", "--compress", codec, "-o", out, *group.values()]
                                      for out, group in groups.items()], check)]

    def ccob(peer):
        return Contender(peer, [peer_command(peer, [*inputs.bundler_arguments(group), "-compress", f"-output={out}"])
                                for out, group in groups.items()], check)

    yield Row(f"Bundle all {what} native, against CCOB", native("zstd"), installed(ccob, ["LLVM 22"]),
              shows_size=True, runs_once=True)
    for level in OTHER_LEVELS:
        yield Row(f"Bundle all {what} native, `zstd:{level}`", native(f"zstd:{level}"), shows_size=True, runs_once=True)
    yield Row(f"Bundle all {what} into one native container",
              [Contender("offpack", [[OFFPACK, "bundle", "-o", "out", *paths]], unpacks_to(paths))],
              shows_size=True, runs_once=True)


@job
def size():
    yield from size_rows("rocSPARSE", "of rocSPARSE")
    yield from size_rows("cuSPARSE", "cuSPARSE's cubins")
