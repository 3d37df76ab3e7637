"""An image above 4 GiB, and one that lies behind it. Needs 9 GiB of scratch space and 5 GiB of memory."""
import shlex

from harness import OFFPACK, TestCase, noise

SIZE = (4 << 30) + 12345


class Above4Gib(TestCase):
    def setUp(self):
        super().setUp()
        with open(self.dir / "large", "wb") as image:
            for offset in range(0, SIZE - 1000, 1 << 26):
                image.seek(offset)
                image.write(noise(1000, offset) * 3)
            image.truncate(SIZE)
        self.write("small", noise(1000))

    def check(self, *options):
        self.offpack("bundle", "-o", "out", *options, "large", "--target=gfx906", "small", "--target=gfx90a")
        self.assertEqual([image["size"] for image in self.dump("out") if image["kind"] != "host"], [SIZE, 1000])
        for name, target in (("large", "gfx906"), ("small", "gfx90a")):
            self.sh("bash", "-o", "pipefail", "-c",
                    f"{shlex.quote(str(OFFPACK))} unbundle out --target={target} -o - | cmp - {name}")

    def test_plain_containers(self):
        for name in ("native", "clang", "llvm"):
            with self.subTest(name):
                self.check(f"--format={name}", "--compress=none")
                self.assertGreater((self.dir / "out").stat().st_size, SIZE)
                self.assertLess(self.peak_mib("verify", "out"), 32)
                self.offpack("prune", "out", "-o", "out", "--device=gfx90a")
                self.assertEqual(self.offpack("unbundle", "out", "--target=gfx90a", "-o", "-", text=False).stdout, noise(1000))

    def test_compressed_containers(self):
        self.check("--compress=zstd")
        self.check("--format=clang", "--compress=zstd")
        self.assertEqual(self.read("out")[:6], b"CCOB\3\0")
