"""Programs and libraries that hold clang bundles, for the tests of `prune` and `replace`."""
import re
import struct
import sys

import foreign
import peers
from harness import FIXTURES, TestCase, noise

HOST = "host-x86_64-unknown-linux-gnu-"
TARGETS = ("gfx906", "gfx90a:xnack+", "gfx90a:xnack-", "gfx1030")
IMAGE_SIZE = 40_000
RUNTIME = FIXTURES / "prune" / "runtime.c"
MAIN = FIXTURES / "prune" / "main.c"


def bundle(images, alignment=4096):
    """A bundle, laid out as clang does for HIP, of a dictionary from processors to bytes."""
    return foreign.bundle({HOST: b"", **foreign.hip_entries(images)}, alignment)


def noisy_bundle(seed, targets=TARGETS):
    return bundle({target: noise(IMAGE_SIZE, f"{seed} {target}") for target in targets})


def ptx(target, kernel="k"):
    return f".version 8.0\n.target {target}\n.address_size 64\n.visible .entry {kernel}() {{ ret; }}\n"


def cubin(sm):
    """The ELF header of a cubin, then noise."""
    return b"\x7fELF\2\1\1\x41\x08".ljust(16, b"\0") + struct.pack(
        "<HHIQQQIHHHHHH", 2, 190, 1, 0, 0, 0, sm << 8, 64, 0, 0, 0, 0, 0) + noise(3000, sm)


def only(listing, *targets):
    """What the stand-in runtime should print once all other targets are gone."""
    return "".join(line for line in listing.splitlines(keepends=True)
                   if not line.startswith("hipv4") or line.split()[0].split("--")[1] in targets)


class LinkedCase(TestCase):
    def assemble(self, containers, registered=None, extra=""):
        """Writes assembly in which container i is `bundle_i`, and has a record unless `registered` omits it."""
        registered = range(len(containers)) if registered is None else registered
        lines = ['.section .hip_fatbin,"a"']
        for i, container in enumerate(containers):
            self.write(f"bundle_{i}.bin", container)
            lines += [".balign 4096", f".globl bundle_{i}", f".type bundle_{i},%object", f"bundle_{i}:",
                      f'.incbin "bundle_{i}.bin"', f".size bundle_{i},.-bundle_{i}"]
            # Even ones stay visible, so that a library reaches them through a symbolic relocation.
            lines += [f".hidden bundle_{i}"] * (i % 2)
        lines += ['.section .hipFatBinSegment,"aw"', ".balign 8", ".globl records", "records:"]
        for i in registered:
            lines += [".long 0x48495046, 1", f".quad bundle_{i}, 0"]
        lines += [".section .rodata", ".balign 4", ".globl record_count", f"record_count: .long {len(registered)}",
                  extra, '.section .note.GNU-stack,"",%progbits', ""]
        return self.write("device.s", "\n".join(lines))

    def link(self, output, *flags, compiler="cc", device="device.s"):
        """Links a program, or for a name that ends in .so a library and its program, `loader`."""
        is_library = output.endswith(".so")
        self.sh(compiler, "-O1", "-Wl,--build-id", RUNTIME, device, *(["-shared", "-fPIC"] if is_library else [MAIN]),
                *flags, "-o", output)
        if is_library:
            self.sh(compiler, MAIN, f"-l:{output}", "-L.", "-Wl,-rpath,$ORIGIN", "-o", "loader")

    def listing(self, name, *emulator):
        return self.sh(*emulator, "./loader" if name.endswith(".so") else f"./{name}").stdout

    def images(self, name):
        """The listing without its host addresses, to compare separate links."""
        return self.listing(name).rpartition("host data")[0]

    def size(self, name):
        return (self.dir / name).stat().st_size

    def symbols(self, name):
        """Each defined symbol's address."""
        return {line.split()[-1]: int(line.split()[0], 16)
                for line in self.sh("nm", "--defined-only", name).stdout.splitlines() if len(line.split()) == 3}

    def build_id(self, name):
        """The build ID, found as a core dump's reader finds it: by a PT_NOTE, within the first page."""
        page = self.read(name)[:4096]
        table, count = struct.unpack_from("<Q", page, 32)[0], struct.unpack_from("<H", page, 56)[0]
        self.assertEqual(table, 64)
        for kind, _, offset, _, _, size, _, _ in struct.iter_unpack("<IIQQQQQQ", page[table:table + 56 * count]):
            note = re.search(rb"\x04\0\0\0(.)\0\0\0\x03\0\0\0GNU\0(.*)", page[offset:offset + size], re.DOTALL)
            if kind == 4 and note:
                return note[2][:note[1][0]]
        return self.fail(f"{name} has no build ID in its first page")

    def complaints(self, name):
        """What eu-elflint says, without the numbers that depend on the layout."""
        report = self.sh(peers.program("eu-elflint"), "--gnu-ld", name, status=None).stdout
        return {re.sub(r" *(0x[0-9a-f]+|\d+)", "N", line) for line in report.splitlines()} - {"No errors"}

    def look_up(self, library, isa):
        """Loads a HIP library with AMD's runtime. Gives a hash of what each bundle has for the ISA, or "none"."""
        return self.sh(sys.executable, FIXTURES / "prune" / "look_up.py", self.dir / library, isa).stdout.split()

    def compile_module(self, name, factor, *flags):
        """Compiles module.cu to an object whose function `name` gives 7 times `factor`."""
        self.sh(peers.cuda(), "-c", FIXTURES / "prune" / "module.cu", f"-DNAME={name}", f"-DFACTOR={factor}", *flags,
                "-o", f"{name}.o")
        return f"{name}.o"

    def cuobjdump(self, name):
        """The cubins and PTX that NVIDIA's own tool lists, such as "sm_80.cubin"."""
        listing = self.sh(peers.cuda("bin/cuobjdump"), "-all", "-lelf", "-lptx", name).stdout
        return sorted(re.findall(r"sm_\d+[af]?\.(?:cubin|ptx)", listing))

    def targets(self, name):
        return [image["target"] for image in self.dump(name) if image["kind"] != "host"]

    def prune(self, name, *devices, options=(), output=None, **keywords):
        return self.offpack("prune", name, "-o", output or name, *(f"--device={device}" for device in devices),
                            *options, **keywords)

    def check_prunes(self, name, *emulator, saving=8 * IMAGE_SIZE):
        """Prunes for gfx1030 in place, and checks all that a linked file promises. Gives its new listing."""
        expected = only(self.listing(name, *emulator), "gfx1030")
        self.assertIn("gfx1030", expected)
        size, symbols, build_id = self.size(name), self.symbols(name), self.build_id(name)
        self.assertEqual(self.prune(name, "gfx1030").stderr, "")
        self.assertEqual(self.listing(name, *emulator), expected)
        self.assertLessEqual(self.size(name), size - saving)
        self.assertEqual(self.build_id(name), build_id)
        moved = {symbol for symbol, address in self.symbols(name).items() if address != symbols[symbol]}
        # __abi_tag names a note, and mold names each section and table.
        self.assertEqual({symbol for symbol in moved if not re.match(r"bundle_\d|__abi_tag|[.$]", symbol)}, set())
        self.prune(name, "gfx1030", output="again")
        self.assertEqual(self.read("again"), self.read(name))
        return expected
