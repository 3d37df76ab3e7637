"""Pruned files from each linker, under the tools that packagers run on them afterwards."""
import shutil

import peers
from linked import IMAGE_SIZE, LinkedCase, noisy_bundle, only

KINDS = (("lib.so",), ("pie", "-pie", "-fPIE"), ("fixed", "-no-pie", "-fno-pie"))
SET_RPATH = ("--set-rpath", "/a/long/path/that/needs/a/new/string/table")


def lld():
    return "-fuse-ld=lld", f"-B{peers.llvm(22, 'ld.lld').parent}"


class Linkers(LinkedCase):
    def setUp(self):
        super().setUp()
        self.assemble([noisy_bundle(i) for i in range(3)])

    def check(self, name, *flags, compiler="cc", emulator=(), strip="strip", saving=8 * IMAGE_SIZE):
        self.link(name, *flags, compiler=compiler)
        complaints = self.complaints(name)
        expected = self.check_prunes(name, *emulator, saving=saving)
        self.assertLessEqual(self.complaints(name), complaints)
        build_id, size = self.build_id(name), self.size(name)
        shutil.copy(self.dir / name, self.dir / "pruned")
        patchelf = [peers.program("patchelf"), *SET_RPATH]
        for tools in ([[strip]], [[peers.llvm(22, "llvm-strip")]], [patchelf], [[strip], patchelf]):
            shutil.copy(self.dir / "pruned", self.dir / name)
            for tool in tools:
                self.assertEqual(self.sh(*tool, name).stderr, "", tool)
            self.assertEqual(self.listing(name, *emulator), expected, tools)
            self.assertIn(build_id.hex(), self.sh("readelf", "-n", name).stdout, tools)
            if patchelf not in tools:
                self.assertLessEqual(self.size(name), size, tools)

    def check_linker(self, *linker, packed=KINDS[:2]):
        for name, *flags in KINDS:
            with self.subTest(name):
                self.check(name, *linker, *flags)
        for name, *flags in packed:
            with self.subTest(name, relocations="RELR"):
                self.check(name, *linker, *flags, "-Wl,-z,pack-relative-relocs")
                self.assertIn("(RELR)", self.sh("readelf", "-d", name).stdout)
        with self.subTest("a container in the middle stays"):
            self.check("lib.so", *linker, "-DFROM_DATA=bundle_1")

    def test_gnu_ld(self):
        self.check_linker("-fuse-ld=bfd")

    def test_lld(self):
        self.check_linker(*lld())

    def test_mold(self):
        peers.program("ld.mold")
        # mold 1.10 omits the symbol version that glibc demands of a file that has RELR and links to libc.
        self.check_linker("-fuse-ld=mold", packed=[("lib.so", "-nodefaultlibs")])

    def test_aarch64(self):
        tools = {"compiler": peers.program("aarch64-linux-gnu-gcc"), "strip": peers.program("aarch64-linux-gnu-strip"),
                 "emulator": (peers.program("qemu-aarch64"), "-L", "/usr/aarch64-linux-gnu"), "saving": 6 * IMAGE_SIZE}
        for name, *flags in (*KINDS, ("pie", "-DFROM_CODE=bundle_1"), ("lib.so", *lld())):
            with self.subTest(name, flags=flags):
                self.check(name, *flags, **tools)

    def test_files_that_patchelf_has_changed(self):
        for name, *flags in KINDS[:2]:
            with self.subTest(name):
                self.link(name, *flags)
                self.sh(peers.program("patchelf"), *SET_RPATH, name)
                expected, size = only(self.listing(name), "gfx1030"), self.size(name)
                self.assertEqual(self.prune(name, "gfx1030").stderr, "")
                self.assertEqual(self.listing(name), expected)
                self.assertLess(self.size(name), size - 8 * IMAGE_SIZE)

    def test_containers_stay_in_an_object_with_compact_relocations(self):
        source = self.read("device.s").replace(b".globl bundle_", b".local bundle_")
        self.sh(peers.llvm(22, "clang"), "-c", "-Wa,--crel,--allow-experimental-crel", self.write("device.s", source))
        self.link("app", *lld(), device="device.o")
        expected = only(self.images("app"), "gfx906")
        self.assertEqual(self.prune("device.o", "gfx906").stderr, "")
        self.link("app", *lld(), device="device.o")
        self.assertEqual(self.images("app"), expected)
