"""Finding containers in objects, linked files, archives and other files."""
import os
import struct

from foreign import hip_bundle, pad
from harness import noise
from host_files import HostFileTest

FIRST = hip_bundle("gfx900", noise(101, 1))
SECOND = hip_bundle("gfx906", noise(202, 2))
THIRD = hip_bundle("gfx908", noise(303, 3))


def member(name, data):
    return f"{name:16}{0:<12}{0:<6}{0:<6}{644:<8}{len(data):<10}`\n".encode() + data + b"\n" * (len(data) % 2)


class Sections(HostFileTest):
    def test_padded_containers_are_all_found_at_their_offsets(self):
        self.object_with("a.o", {".hip_fatbin,a": pad(FIRST, 4096) + pad(SECOND, 16) + THIRD + bytes(9)})
        self.sh("cc", "-shared", "-s", "-o", "a.so", "a.o")
        for name in ("a.o", "a.so"):
            self.assertEqual(self.fields("container section offset", name),
                             [(n, ".hip_fatbin", self.read(name).index(bundle))
                              for n, bundle in enumerate((FIRST, SECOND, THIRD))])

    def test_a_magic_inside_a_payload_starts_nothing(self):
        self.object_with("a.o", {".hip_fatbin,a": hip_bundle("gfx90a", b"x" + FIRST) + SECOND})
        for options in ([], ["--deep"]):
            self.assertEqual(self.fields("target", "a.o", *options), ["gfx90a", "gfx906"])
        self.assertEqual(self.images("a.o")[0], b"x" + FIRST)

    def test_damage_is_reported_and_later_containers_are_listed(self):
        for damaged in (b"\xff" + SECOND[1:], SECOND[:40] + struct.pack("<Q", 2**60) + SECOND[48:]):
            self.object_with("a.o", {".hip_fatbin,a": pad(FIRST, 64) + pad(damaged, 64) + THIRD})
            self.assertEqual(self.fields("container target", "a.o", status=2), [(0, "gfx900"), (2, "gfx908")])
            self.assertIn(f"a.o: .hip_fatbin: container 1 at offset {self.read('a.o').index(damaged):#x}: ",
                          self.offpack("dump", "a.o", status=2).stderr)

    def test_a_cut_elf_file_is_damage_not_absence(self):
        whole = self.read(self.object_with("a.o", {".hip_fatbin,a": FIRST}))
        for size in (4, 20, 70, len(whole) - 1):
            self.write("cut.o", whole[:size])
            self.assertIn("cut short", self.offpack("dump", "cut.o", status=2).stderr)

    def test_every_class_and_byte_order(self):
        self.write("bundles", FIRST + SECOND)
        for target in ("elf32-little", "elf32-big", "elf64-little", "elf64-big"):
            self.sh("objcopy", "-I", "binary", "-O", target, "--rename-section", ".data=.hip_fatbin", "bundles", "a.o")
            self.assertEqual(self.images("a.o"), [noise(101, 1), noise(202, 2)], target)

    def test_a_file_without_section_headers_is_searched(self):
        self.sh("cc", "-shared", "-o", "a.so", self.object_with("a.o", {".hip_fatbin,a": FIRST}))
        library = bytearray(self.read("a.so"))
        library[40:48], library[60:64] = bytes(8), bytes(4)
        self.write("a.so", library)
        self.assertEqual(self.fields("section target", "a.so"), [(None, "gfx900")])

    def test_records_lead_into_large_data(self):
        self.write("first", FIRST)
        self.write("second", SECOND)
        self.assemble("a.o", '.section .lrodata.x,"a"\n.ascii "data"\nfirst: .incbin "first"\n.byte 7\n'
                             '.globl second\nsecond: .incbin "second"\n.section .hipFatBinSegment,"aw"\n.balign 8\n' +
                      "".join(f".long 0x48495046, 1\n.quad {name}, 0\n" for name in ("second", "first", "first")))
        self.write("main.c", "int main(void) { return 0; }")
        self.sh("cc", "-shared", "-s", "-o", "rela.so", "a.o")
        self.sh("cc", "-shared", "-s", "-Wl,-z,pack-relative-relocs", "-o", "relr.so", "a.o")
        self.sh("cc", "-no-pie", "-s", "-o", "plain", "a.o", "main.c")
        for name in ("a.o", "rela.so", "relr.so", "plain"):
            for options in ([], ["--deep"]):
                self.assertEqual(self.fields("target", name, *options), ["gfx900", "gfx906"], name)

    def test_what_wrap_registers_is_found_once(self):
        self.write("image", noise(300))
        for runtime, target in (("native", "sm_90"), ("hip", "gfx90a"), ("openmp", "gfx90a"), ("sycl", "spir64")):
            for large in ([], ["--large-threshold", "1"]):
                self.offpack("wrap", "-o", "a.o", "--runtime", runtime, "--any-type", *large, "image", "--target", target)
                self.sh("cc", "-shared", "-s", "-o", "a.so", "a.o")
                self.assertEqual(b".lrodata" in self.read("a.so"), bool(large))
                for arguments in (["a.o"], ["a.so"], ["a.so", "--deep"]):
                    self.assertEqual(self.images(*arguments), [noise(300)], (runtime, large, arguments))


class Deep(HostFileTest):
    def test_other_sections_need_deep(self):
        self.object_with("a.o", {".rodata,a": b"odd" + FIRST, ".hip_fatbin,a": SECOND, ".ldata,aw": b"x" + THIRD})
        self.assertEqual(self.fields("target", "a.o"), ["gfx906"])
        self.assertEqual(self.fields("section target", "a.o", "--deep"),
                         [(".rodata", "gfx900"), (".hip_fatbin", "gfx906"), (".ldata", "gfx908")])

    def test_any_file_and_chance_matches(self):
        decoys = b"CCOB\x02\0\x01\0 __CLANG_OFFLOAD_BUNDLE__ \x10\xff\x10\xad \x50\xed\x55\xba " + FIRST[:24] + bytes(8)
        self.write("blob", noise(2**20 - 99) + decoys + FIRST + decoys + SECOND + THIRD[:-1])
        self.offpack("dump", "blob", status=1)
        self.assertEqual(self.fields("target", "blob", "--deep"), ["gfx900", "gfx906"])

    def test_each_format_is_found(self):
        self.write("image", noise(500))
        choices = [("native", "none"), ("clang", "none"), ("clang", "zstd"), ("llvm", "none")]
        blob = b""
        for name, codec in choices:
            self.offpack("bundle", "-o", "one", "--format", name, "--compress", codec, "image", "--target", "gfx90a")
            blob += b"odd" + self.read("one")
        syclbin = b"IBYS" + struct.pack("<4I4x4Q", 1, 1, 1, 0, 0, 4, 0, 0) + struct.pack("<2Q4I4Q", 0, 0, 1, 0, 0, 0, 0, 0, 0, 4)
        self.write("blob", blob + b"odd" + syclbin + b"code")
        self.assertEqual(self.fields("format", "blob", "--deep"), [name for name, _ in choices] + ["syclbin"])


class Archives(HostFileTest):
    LONG = "a name that is too long for a header.o"

    def setUp(self):
        super().setUp()
        self.object_with("a.o", {".hip_fatbin,a": FIRST})
        self.object_with(self.LONG, {".hip_fatbin,a": SECOND})
        self.write("odd.txt", "odd")
        self.write("bare", THIRD)
        self.members = ["odd.txt", "a.o", self.LONG, "bare"]

    def test_plain(self):
        self.sh("ar", "rcs", "lib.a", *self.members)
        self.assertEqual(self.fields("member index", "lib.a"), [("a.o", 0), (self.LONG, 1), ("bare", 2)])
        self.assertEqual(self.images("lib.a"), [noise(101, 1), noise(202, 2), noise(303, 3)])

    def test_thin_members_are_found_from_the_archive_and_a_missing_one_is_named(self):
        (self.dir / "sub").mkdir()
        self.sh("ar", "rcsT", "sub/lib.a", *self.members)
        self.assertEqual(self.images("sub/lib.a"), [noise(101, 1), noise(202, 2), noise(303, 3)])
        (self.dir / "a.o").unlink()
        self.assertEqual(self.fields("target", "sub/lib.a", status=2), ["gfx906", "gfx908"])
        self.assertIn("a.o", self.offpack("dump", "sub/lib.a", status=2).stderr)
        os.mkfifo(self.dir / "a.o")
        self.assertIn("not a regular file", self.offpack("dump", "sub/lib.a", status=2).stderr)

    def test_a_plain_archive_in_a_thin_one(self):
        self.sh("ar", "rcs", "inner.a", "a.o", self.LONG)
        self.sh("ar", "rcsT", "lib.a", "inner.a", "bare")
        self.assertEqual(self.fields("member target", "lib.a"),
                         [("a.o", "gfx900"), (self.LONG, "gfx906"), ("bare", "gfx908")])

    def test_bsd_names(self):
        self.write("lib.a", b"!<arch>\n" + member("#1/12", b"__.SYMDEF\0\0\0" + bytes(8)) + member("short", FIRST) +
                   member("#1/41", self.LONG.encode().ljust(41, b"\0") + self.read(self.LONG)))
        self.assertEqual(self.fields("member target", "lib.a"), [("short", "gfx900"), (self.LONG, "gfx906")])

    def test_nesting_has_a_limit(self):
        archive = FIRST
        for depth in range(1, 6):
            archive = b"!<arch>\n" + member(f"{depth}/", archive)
            self.write(f"{depth}.a", archive)
        self.assertEqual(self.fields("member", "4.a"), ["4(3)(2)(1)"])
        self.assertIn("nesting", self.offpack("dump", "5.a", status=2).stderr)

    def test_damage(self):
        self.write("lib.a", b"!<arch>\n" + member("cut.o/", self.read("a.o")[:-1]) + member("good/", SECOND) +
                   member("last/", THIRD)[:-10])
        self.assertEqual(self.fields("member", "lib.a", status=2), ["good"])
        errors = self.offpack("dump", "lib.a", status=2).stderr
        self.assertIn("lib.a(cut.o): ", errors)
        self.assertIn("bytes past the archive", errors)
