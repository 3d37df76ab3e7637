"""unbundle, and the manifest that makes a container again."""
import os

import foreign
from harness import TestCase, noise
from samples import flip


class WithImages(TestCase):
    def setUp(self):
        super().setUp()
        self.a, self.b = noise(3000, 1), noise(1000, 2)
        self.write("a", self.a)
        self.write("b", self.b)
        self.write("host", b"host bytes")

    def listing(self, directory):
        return sorted(os.listdir(self.dir / directory))

    def fat_object(self):
        self.write("main.c", "int main(void) { return 0; }\n")
        self.sh("cc", "-c", "main.c")
        self.offpack("bundle", "-o", "fat.o", "--host", "main.o", "--embed", "a", "--target", "sm_80")


class Unbundle(WithImages):
    def setUp(self):
        super().setUp()
        self.offpack("bundle", "-o", "k.ofp", "--compress", "none", "--host", "host",
                     "a", "--target", "sm_90a", "--type", "cubin", "--no-infer",
                     "b", "--target", "gfx90a:xnack+", "--kind", "hip")

    def test_directory(self):
        self.offpack("unbundle", "k.ofp", "-d", "new/er")
        self.assertEqual(self.listing("new/er"), ["1-sm_90a.cubin", "2-gfx90a_xnack+.unknown"])
        self.assertEqual(self.read("new/er/1-sm_90a.cubin"), self.a)
        self.offpack("unbundle", "k.ofp", "-d", "one", "--target", "sm_90a")
        self.assertEqual(self.listing("one"), ["1-sm_90a.cubin"])

    def test_one_image(self):
        for choice, expected in (("--index=1", self.a), ("--host", b"host bytes"), ("--target=gfx90a:xnack+", self.b),
                                 ("--target=amdgcn-amd-amdhsa--gfx90a:xnack+", self.b),
                                 ("--target=hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+", self.b)):
            done = self.offpack("unbundle", "-", "-o", "-", choice, stdin=self.read("k.ofp"), text=False)
            self.assertEqual(done.stdout, expected, choice)

    def test_output_may_be_the_input(self):
        self.offpack("unbundle", "k.ofp", "-o", "k.ofp", "--index", "2")
        self.assertEqual(self.read("k.ofp"), self.b)

    def test_no_match(self):
        for choice, message in (("--target=sm_90", "only for sm_90a, gfx90a:xnack+; did you mean 'sm_90a'"),
                                ("--target=gfx90a:xnak+", "did you mean 'gfx90a:xnack+'"),
                                ("--target=openmp-amdgcn-amd-amdhsa--gfx90a:xnack+", "not of kind openmp"),
                                ("--index=3", "the last is 2"), ("--container=1", "the last is 0")):
            for output in ("-o", "-d"):
                self.assertIn(message, self.offpack("unbundle", "k.ofp", output, "out", choice, status=1).stderr)
                self.assertFalse((self.dir / "out").exists())
        self.assertIn("no device images", self.offpack("unbundle", "a", "-d", "out", status=1).stderr)

    def test_usage(self):
        for words in ("", "-d x -o y", "-o y --manifest", "-d x --index 1 --host", "-d x --host --manifest",
                      "-o y --index one", "-o y --target gfx90a:xnack", "-d x --target sm_90a --target sm_80"):
            self.offpack("unbundle", "k.ofp", *words.split(), status=2)

    def test_several_matches(self):
        self.write("two.ofp", self.read("k.ofp") * 2)
        done = self.offpack("unbundle", "two.ofp", "-o", "-", "--target", "sm_90a", status=2)
        self.assertEqual(done.stdout, "")
        self.assertIn("indexes 1, 4;", done.stderr)
        self.offpack("unbundle", "two.ofp", "-o", "out", "--target", "sm_90a", "--container", "1")
        self.assertEqual(self.read("out"), self.a)

    def test_a_damaged_image_is_never_written(self):
        self.write("bad.ofp", flip(self.read("k.ofp"), self.a))
        self.write("out", "old")
        self.assertIn("image 1", self.offpack("unbundle", "bad.ofp", "-o", "out", "--index", "1", status=2).stderr)
        self.assertEqual(self.read("out"), b"old")
        self.assertEqual(self.offpack("unbundle", "bad.ofp", "-o", "-", "--index", "1", status=2).stdout, "")
        self.offpack("unbundle", "bad.ofp", "-d", "parts", "--manifest", status=2)
        self.assertEqual(self.listing("parts"), ["0-host.unknown", "2-gfx90a_xnack+.unknown"])

    def test_a_damaged_container_leaves_a_target_in_doubt_but_not_an_index(self):
        self.write("two.ofp", self.read("k.ofp") + flip(self.read("k.ofp"), b"sm_90a"))
        self.offpack("unbundle", "two.ofp", "-o", "out", "--target", "sm_90a", status=2)
        self.assertFalse((self.dir / "out").exists())
        self.offpack("unbundle", "two.ofp", "-o", "out", "--index", "1")
        self.assertEqual(self.read("out"), self.a)

    def test_a_full_disk(self):
        self.assertIn("/dev/full", self.offpack("unbundle", "k.ofp", "-o", "/dev/full", "--index", "1", status=2).stderr)

    def test_names_stay_inside_the_directory(self):
        names = [b"../../escaped", b"/escaped", b"\x1b[2J\n'\"$(x) \xff", b"x" * 5000]
        self.write("h.bundle", foreign.bundle({b"hip-" + name: b"code" for name in names}))
        before = self.listing(".")
        self.offpack("unbundle", "h.bundle", "-d", "out/in")
        self.assertEqual((self.listing("."), self.listing("out")), (sorted(before + ["out"]), ["in"]))
        self.assertEqual(len(self.listing("out/in")), len(names))
        for name in self.listing("out/in"):
            self.assertRegex(name, r"\A\d-[-+.\w]{1,160}\Z")

    def test_host_of_a_fat_object(self):
        self.fat_object()
        self.offpack("unbundle", "fat.o", "--host", "-o", "thin.o")
        self.offpack("dump", "thin.o", status=1)
        self.sh("cc", "thin.o")
        self.sh("./a.out")
        self.offpack("unbundle", "fat.o", "--host", "-d", "out")
        self.assertEqual(self.read("out/host.o"), self.read("thin.o"))


class Manifest(WithImages):
    def assert_rebuilds(self, name):
        self.offpack("unbundle", name, "-d", "odd 'dir\\", "--manifest")
        (self.dir / "elsewhere").mkdir(exist_ok=True)
        self.offpack("bundle", "-o", "again", "@../odd 'dir\\/manifest", cwd=self.dir / "elsewhere")
        self.assertEqual(self.read("elsewhere/again"), self.read(name))

    def test_everything_that_a_container_holds(self):
        self.write("like-a", self.a + b"tail")
        self.write("k.ptx", ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry scale()\n{\nret;\n}\n")
        self.write("k.props", "[SYCL/device requirements]\naspects=2|gAAAAAAAAAgBAAAA\n[SYCL/misc properties]\n"
                              "optLevel=1|2\n[SYCL/empty]\n")
        for codec in ("none", "zstd", "zstd:7", "zlib:1"):
            self.offpack("bundle", "-o", "k.ofp", "--compress", codec, "--host", "host", "--set", "on=host", "k.ptx",
                         "a", "--target", "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-", "--requires", "fp64,own",
                         "--sub-group-size", "16", "--work-group-size", "2,3", "--kernel=@k", "--kernel=-k",
                         b"--kernel=a b\n'\"\\\xff", "--set", "a/b/c=d=e", "--set", "empty=", b"--set=raw=\n\xff",
                         "like-a", "--target", "spir64", "--kind", "sycl", "--properties", "k.props",
                         "b", "--target", "gfx1400", "--requires", "", "--no-kernels", "host", "--kind", "host",
                         "b", "--target", "aarch64-unknown-linux-gnu", "--set-raw=3d:2f3d:0:61", "--set-raw=3d::0:")
            self.assert_rebuilds("k.ofp")

    def test_other_formats(self):
        self.write("k.ptx", ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry scale()\n{\nret;\n}\n")
        for words in ("clang a --target gfx90a --kind hip", "clang --compress zstd a --target gfx90a --kind hip",
                      "clang --compress zlib --format-version 3 --host host a --target gfx90a --kind hip",
                      "llvm --format-version 2 a --target gfx90a --kind hip b --target sm_80 --kind openmp",
                      "llvm --hip-kind 3 a --target gfx90a --kind hip",
                      "llvm a --target gfx90a --kind openmp --set k=v", "cuda k.ptx", "cuda --compress zstd k.ptx"):
            with self.subTest(words):
                self.offpack("bundle", "-o", "k.bin", "--format", *words.split())
                self.assert_rebuilds("k.bin")

    def test_fat_object(self):
        self.fat_object()
        self.assert_rebuilds("fat.o")

    def test_several_containers(self):
        for name in "ab":
            self.offpack("bundle", "-o", f"{name}.ofp", name, "--target", "sm_80")
        self.write("both.ofp", self.read("a.ofp") + self.read("b.ofp"))
        self.offpack("unbundle", "both.ofp", "-d", "parts", "--manifest")
        for number, name in enumerate("ab"):
            self.offpack("bundle", "-o", "again", f"@parts/manifest.{number}")
            self.assertEqual(self.read("again"), self.read(f"{name}.ofp"))
