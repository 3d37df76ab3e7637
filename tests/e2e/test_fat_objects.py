"""Objects that carry device code: `bundle --embed`, and clang's section style."""
import struct

from foreign import BUNDLE_MAGIC
from harness import noise
from host_files import HOST_ID, HostFileTest

DEVICE_ID = "hip-amdgcn-amd-amdhsa--gfx90a"


class FatObjectTest(HostFileTest):
    def setUp(self):
        super().setUp()
        self.write("main.c", "int answer(void);\nint main(void) { return answer(); }")
        self.write("answer.c", "int zero;\nint answer(void) { return 42 + zero; }")
        self.sh("cc", "-g", "-c", "main.c", "answer.c")

    def assert_links(self, *inputs):
        self.sh("cc", "-o", "program", *inputs)
        self.sh("./program", status=42)


class Embedded(FatObjectTest):
    def test_it_links_and_the_link_drops_the_container(self):
        self.embed("answer.o", "fat.o", noise(1000))
        self.assertEqual(self.fields("format section", "fat.o"), [("native", ".offpack.fat")])
        self.assertEqual(self.images("fat.o"), [noise(1000)])
        self.assert_links("main.o", "fat.o")
        self.offpack("dump", "program", status=1)

    def test_the_host_comes_back_byte_for_byte(self):
        self.assertEqual(self.host_of(self.embed("answer.o", "fat.o", noise(1000))), self.read("answer.o"))

    def test_it_survives_ar_and_partial_links(self):
        self.embed("main.o", "a.o", noise(333, 1))
        self.embed("answer.o", "b.o", noise(444, 2), "sm_90")
        self.sh("ar", "rcs", "lib.a", "a.o", "b.o")
        self.sh("ld", "-r", "-o", "both.o", "a.o", "b.o")
        for name in ("lib.a", "both.o"):
            self.assertEqual(self.images(name), [noise(333, 1), noise(444, 2)])
            self.assert_links(name)
        self.write("lean.o", self.host_of("both.o"))
        self.offpack("dump", "lean.o", status=1)
        self.assert_links("lean.o")

    def test_a_new_container_replaces_the_old_in_place(self):
        self.embed("answer.o", "fat.o", noise(1000, 1))
        self.embed("fat.o", "fat.o", noise(50, 2))
        self.assertEqual(self.read("fat.o"), self.read(self.embed("answer.o", "fresh.o", noise(50, 2))))

    def test_sections_after_a_removed_one_are_renumbered(self):
        self.assemble("many.o", '.section .offpack.fat,"e"\n.byte 0\n' +
                      "".join(f'.section .s{n},"a"\n.byte 0\n' for n in range(65300)) +
                      '.section .data.value,"awG",@progbits,value,comdat\n.globl value\nvalue: .quad local\n'
                      '.section .rodata.local,"a"\nlocal: .long 42\n')
        self.write("user.c", "extern int *value;\nint answer(void) { return *value; }")
        self.embed("many.o", "fat.o", noise(100))
        self.assertEqual(self.images("fat.o"), [noise(100)])
        self.assert_links("main.o", "user.c", "fat.o", "fat.o", "-Wl,--gc-sections")

    def test_a_section_in_use_is_not_removed(self):
        for label, message in (("mark:", ".rela.data refers to it"), (".globl mark\nmark:", "it defines mark")):
            self.assemble("used.o", f'.section .offpack.fat,"e"\n{label} .byte 0\n.data\n.quad mark')
            with self.assertRaisesRegex(AssertionError, message):
                self.embed("used.o", "fat.o", b"image")

    def test_refusals(self):
        self.assert_links("main.o", "answer.o")
        for host, options, message in (("program", [], "program: not a relocatable object"),
                                       ("main.c", [], "main.c: not an ELF object"),
                                       ("main.o", ["--format", "clang"], "use format native or llvm")):
            with self.assertRaisesRegex(AssertionError, message):
                self.embed(host, "fat.o", b"image", "gfx90a", *options)
        self.assertFalse((self.dir / "fat.o").exists())


class SectionStyle(FatObjectTest):
    def fatten(self, host, image):
        self.write("image", image)
        self.write("marker", b"\0")
        options = [word for name, path in ((DEVICE_ID, "image"), (HOST_ID, "marker")) for word in (
            f"--add-section={BUNDLE_MAGIC.decode()}{name}={path}",
            f"--set-section-flags={BUNDLE_MAGIC.decode()}{name}=readonly,exclude")]
        self.sh("objcopy", *options, host, f"fat-{host}")
        return f"fat-{host}"

    def join(self, first, second):
        self.sh("ld", "-r", "-o", "both.o", self.fatten("main.o", first), self.fatten("answer.o", second))
        return "both.o"

    def test_the_host_is_the_object_without_its_entries(self):
        fat = self.fatten("answer.o", noise(77))
        self.assertEqual(self.fields("format id target", fat), [("clang", DEVICE_ID, "gfx90a")])
        self.assertEqual(self.images(fat), [noise(77)])
        self.assertNotIn(BUNDLE_MAGIC + b"h", self.host_of(fat))
        self.assert_links("main.o", "host.out")

    def test_joined_images_are_parted_by_their_lengths(self):
        spirv = struct.pack("<7I", 0x07230203, 0x10000, 0, 1, 0, 2 << 16 | 17, 0x07230203)
        bitcode = b"BC\xc0\xde" + struct.pack("<2I", 0x1435, 2) + b"BC\xc0\xde" * 2
        for first, second in ((self.read("main.o"), self.read("answer.o")), (spirv, spirv), (bitcode + bytes(8), bitcode)):
            self.assertEqual(self.images(self.join(first, second)), [first, second])
        self.host_of("both.o")
        self.assert_links("host.out")

    def test_joined_images_without_lengths_are_an_error(self):
        self.assertIn("`ld -r` has joined", self.offpack("dump", self.join(b"one", b"two"), status=2).stderr)
